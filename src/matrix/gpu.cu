// The matrix on the GPU: launches the kernels that each band's rows need, and fetches its cells.
#include "matrix/grid.h"
#include "matrix/kernels.cuh"
#include "matrix/tuning.h"

namespace pgk::matrix {
namespace {

// Steps of matching in one launch: some milliseconds.
constexpr size_t kLaunchSteps = size_t{1} << 31;

class GpuGridScorer : public GridScorer {
 public:
  GpuGridScorer(Gpu& gpu, const Grid& grid)
      : gpu_(gpu),
        grid_(grid),
        rows_(gpu, grid.rows, Range::of(0, grid.rows.size())),
        planes_(gpu, grid.rows, rows_, grid.alphabet_size),
        columns_(gpu, grid.columns, Range::of(0, grid.columns.size())),
        column_texts_(gpu.upload(grid.column_texts)) {
    const std::span<const DistinctText> texts = grid.columns.texts;
    const auto is_short = [](const DistinctText& text) { return text.length <= kShortLength; };
    all_short_ = std::ranges::find_if_not(texts, is_short) - texts.begin();
    any_short_ = texts.rend() - std::find_if(texts.rbegin(), texts.rend(), is_short);
  }

  size_t band_rows() const override {
    const size_t resident = DevicePlanes::bytes_with_texts(grid_.rows, rows_.range) +
                            DevicePlanes::bytes_with_texts(grid_.columns, columns_.range) +
                            2 * kMiB;
    const size_t cells = std::min(kGpuBandCells, (gpu_.memory - resident) / (2 * sizeof(float)));
    return std::max<size_t>(cells / column_texts_.size(), 1);
  }

  void write(const Band& band, Sink& sink) override {
    const size_t width = grid_.columns.size();
    const auto texts = gpu_.upload(band.texts);
    const auto places = gpu_.upload(band.places);
    const auto scores = gpu_.allocate<float>(texts.size() * width);
    const auto cells = gpu_.allocate<float>(places.size() * column_texts_.size());
    score_long_rows(band, scores.data());

    const size_t launch_rows = std::max<size_t>(
        kLaunchSteps / (grid_.columns.symbols.size() + width) / most_words(band), 1);
    gpu_.context.for_ranges_in_order(texts.size(), launch_rows, [&](size_t begin, size_t end) {
      const GridArguments arguments{grid_.formula,
                                    rows_.view,
                                    planes_.view,
                                    columns_.view,
                                    static_cast<uint32_t>(width),
                                    texts.subspan(begin, end - begin),
                                    &scores[begin * width]};
      const RowKinds kinds = kinds_of(band.texts.subspan(begin, end - begin));
      gpu_.compute([&](cudaStream_t) {
        launch_scoring(arguments, kinds);
        if (end < texts.size()) return;
        gpu_.launch<kSpreadThreads>(spread, ceil_div(cells.size(), kSpreadCells), scores.data(),
                                    arguments.width, places.data(), column_texts_.data(),
                                    column_texts_.size(), cells.data(), cells.size());
      });
      band.advance(share(kinds.on_gpu, texts.size()));
    });
    sink.produce<float>(cells.size(), [&](size_t first, std::span<float> batch) {
      gpu_.download(&cells[first], batch);
    });
  }

 private:
  struct RowKinds {
    Range lengths{kNone, 0};  // of those that are not short
    bool any_short = false;
    size_t on_gpu = 0;
  };

  size_t most_words(const Band& band) const {
    uint32_t longest = 1;
    for (const uint32_t text : band.texts)
      longest = std::max(longest, grid_.rows.fields[text].length);
    return ceil_div(std::min(longest, kMaxBitParallel), 32);
  }

  RowKinds kinds_of(std::span<const uint32_t> texts) const {
    RowKinds kinds;
    for (const uint32_t text : texts) {
      const Symbols row = grid_.rows.view()[text];
      const uint32_t length = row.size();
      if (kLongQueries.contains(length)) continue;
      ++kinds.on_gpu;
      if (length <= kShortLength &&
          (grid_.alphabet_size <= kTableSymbols ||
           std::ranges::all_of(row, [](Symbol symbol) { return symbol < kTableSymbols; }))) {
        kinds.any_short = true;
      } else {
        kinds.lengths = {std::min(kinds.lengths.begin, length),
                         std::max(kinds.lengths.end, length + 1)};
      }
    }
    return kinds;
  }

  void launch_scoring(const GridArguments& arguments, const RowKinds& kinds) {
    const size_t rows = arguments.band.size();
    if (kinds.any_short) {
      gpu_.launch(score_short, ceil_div(rows, kTableRows) * round_up(any_short_, kBlockThreads),
                  arguments, any_short_);
    }
    for_word_counts([&](auto words, Range lengths) {
      const bool whole_rows = !(lengths & kinds.lengths).empty();
      if (!whole_rows && !(words() == 1 && kinds.any_short)) return;
      const Range columns{whole_rows ? 0 : all_short_, arguments.width};
      gpu_.launch(score_any<words()>, rows * round_up(columns.size(), kBlockThreads), arguments,
                  lengths, columns);
    });
  }

  void score_long_rows(const Band& band, float* scores) {
    const std::span<const uint32_t> texts = band.texts;
    const size_t width = grid_.columns.size();
    const auto is_long = [&](uint32_t text) {
      return kLongQueries.contains(grid_.rows.fields[text].length);
    };
    for (auto run = texts.begin();
         (run = std::find_if(run, texts.end(), is_long)) != texts.end();) {
      const auto limit = run + std::min<ptrdiff_t>(texts.end() - run, ceil_div(kBandCells, width));
      const std::span<const uint32_t> rows(run, std::find_if_not(run, limit, is_long));
      const Buffer<float> found(gpu_.context.memory, rows.size() * width);
      score_rows(gpu_.context, grid_, rows, found.data(),
                 [&](double part) { band.advance(part * share(rows.size(), texts.size())); });
      gpu_.upload<float>(found, scores + (run - texts.begin()) * width);
      run += std::ssize(rows);
    }
  }

  Gpu& gpu_;
  const Grid grid_;
  const DeviceTexts rows_;
  const DevicePlanes planes_;
  const DeviceTexts columns_;
  const DeviceArray<uint32_t> column_texts_;
  uint32_t all_short_;  // the columns before this are all short
  uint32_t any_short_;  // none is from this on
};

}  // namespace

std::unique_ptr<GridScorer> grid_scorer(Gpu& gpu, const Grid& grid) {
  return std::make_unique<GpuGridScorer>(gpu, grid);
}

}  // namespace pgk::matrix

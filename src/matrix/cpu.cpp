// The matrix on the CPU: scores a band's distinct texts in patches, then spreads them to cells.
#include "matrix/grid.h"
#include "matrix/tuning.h"
#include "measures/jaro_winkler/patch.h"

namespace pgk::matrix {
namespace {

class CpuGridScorer : public GridScorer {
 public:
  CpuGridScorer(Context& context, const Grid& grid)
      : context_(context),
        grid_(grid),
        scores_(context.memory, std::min(band_rows(), grid.rows.size()) * grid.columns.size()) {}

  size_t band_rows() const final {
    const size_t width = grid_.column_texts.size();
    const size_t cached = context_.threads() * kCpuBandCellsPerThread / width;
    return std::max<size_t>(std::min(std::max(cached, kFewestBandRows), kBandCells / width), 1);
  }

  void write(const Band& band, Sink& sink) override {
    score_rows(context_, grid_, band.texts, scores_.data(), band.advance);
    const size_t width = grid_.column_texts.size();
    sink.produce<float>(band.places.size() * width, [&](size_t first, std::span<float> batch) {
      context_.for_ranges(batch.size(), 2 * kGrain, [&](size_t begin, size_t end) {
        size_t row = (first + begin) / width;
        for (size_t column = (first + begin) % width; begin < end; ++row, column = 0) {
          const float* const scores = &scores_[band.places[row] * grid_.columns.size()];
          const auto texts =
              grid_.column_texts.subspan(column, std::min(width - column, end - begin));
          std::ranges::transform(texts, &batch[begin], [&](uint32_t text) { return scores[text]; });
          begin += texts.size();
        }
      });
    });
  }

 private:
  Context& context_;
  const Grid grid_;
  Buffer<float> scores_;
};

}  // namespace

void score_rows(Context& context, const Grid& grid, std::span<const uint32_t> rows, float* scores,
                const Advance& advance) {
  const size_t width = grid.columns.size();
  const size_t patch_width =
      std::clamp<size_t>(round_up(width / (8 * context.threads()), 32), 32, kPatchColumns);
  // Fewer rows if they are long, so that progress is reported often.
  const size_t mean_length = grid.rows.symbols.size() / grid.rows.size() + 1;
  const size_t patch_rows = std::clamp<size_t>(kGrain / mean_length, 8, kPatchRows);
  const size_t across = ceil_div(width, patch_width);
  const size_t patches = ceil_div(rows.size(), patch_rows) * across;
  context.for_each(patches, [&](size_t patch) {
    const size_t row = patch / across * patch_rows;
    // The longest columns first, so that the last tasks to finish are short ones.
    const size_t column = (across - 1 - patch % across) * patch_width;
    jaro_winkler::score_patch(
        context,
        {grid.formula, grid.alphabet_size, grid.rows.view(), grid.columns.view(),
         rows.subspan(row, std::min<size_t>(patch_rows, rows.size() - row)),
         Range::of(column, std::min(width, column + patch_width))},
        scores + row * width + column, width);
    advance(share(1, patches));
  });
}

std::unique_ptr<GridScorer> grid_scorer(Context& context, const Grid& grid) {
  return std::make_unique<CpuGridScorer>(context, grid);
}

}  // namespace pgk::matrix

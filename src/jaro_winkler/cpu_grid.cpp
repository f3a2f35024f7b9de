// The matrix on the cores. Each SIMD lane holds one column's positions, and a row's symbols are
// the same for all lanes, so matching and counting what is out of order never branch.
#include "jaro_winkler/corpus.h"
#include "jaro_winkler/device.h"
#include "jaro_winkler/pattern.h"
#include "runtime/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "jaro_winkler/cpu_grid.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pgk::jaro_winkler::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kVectorBytes = 64;
constexpr size_t kMostLanes = kVectorBytes / sizeof(int16_t);

// Scores some rows against some columns.
class Patch {
 public:
  Patch(Context& context, const Grid& grid, std::span<const uint32_t> rows, float* scores)
      : context_(context),
        grid_(grid),
        row_texts_(grid.rows.view()),
        column_texts_(grid.columns.view()),
        rows_(rows),
        scores_(scores),
        masks_(grid.alphabet_size * kVectorBytes) {
    size_t longest = 0;
    for (const uint32_t row : rows) longest = std::max(longest, row_texts_[row].size());
    free_ = Buffer<std::byte>(longest * kVectorBytes);
  }

  void score_columns(Range columns) {
    for (uint32_t column = columns.begin; column < columns.end; context_.check()) {
      const Range rest{column, columns.end};
      uint32_t taken = score_in_lanes<int16_t>(rest);
      if (taken == 0) taken = score_in_lanes<int32_t>(rest);
      if (taken == 0) taken = score_in_lanes<int64_t>(rest);
      if (taken == 0) taken = score_alone(column);
      column += taken;
    }
  }

 private:
  template <class Lane>
  using Tag = hn::CappedTag<Lane, kVectorBytes / sizeof(Lane)>;

  // Scores the first columns that fit lanes of this width, unless wider lanes would take more.
  template <class Lane>
  uint32_t score_in_lanes(Range columns) {
    using Bits = std::make_unsigned_t<Lane>;
    const size_t lanes = hn::Lanes(Tag<Lane>());
    const size_t most = std::min<size_t>(lanes, columns.size());
    uint32_t count = 0;
    while (count < most && column_texts_[columns.begin + count].size() <= 8 * sizeof(Lane)) ++count;
    if (count == 0 || (sizeof(Lane) < sizeof(int64_t) && count < most && 2 * count < lanes))
      return 0;

    Lane* const masks = reinterpret_cast<Lane*>(masks_.data());
    Columns<Lane> group{.first = columns.begin, .count = count, .masks = masks};
    for (uint32_t lane = 0; lane < count; ++lane) {
      const Symbols text = column_texts_[columns.begin + lane];
      for (size_t i = 0; i < text.size(); ++i) masks[text[i] * lanes + lane] |= Bits{1} << i;
      group.lengths[lane] = static_cast<int>(text.size());
      group.reaches[lane] = reach(group.lengths[lane], 0);
      group.windows[lane] = Positions<Bits, 1>::below(group.reaches[lane] + 1).words[0];
    }
    for (size_t row = 0; row < rows_.size(); ++row) score_row(group, row);
    for (uint32_t lane = 0; lane < count; ++lane) {
      for (const Symbol symbol : column_texts_[columns.begin + lane])
        masks[symbol * lanes + lane] = 0;
    }
    return count;
  }

  template <class Lane>
  struct Columns {
    uint32_t first;
    uint32_t count;
    const Lane* masks;  // [symbol][lane]
    alignas(kVectorBytes) int lengths[kMostLanes];
    alignas(kVectorBytes) Lane reaches[kMostLanes];
    alignas(kVectorBytes) Lane windows[kMostLanes];  // at the row's first symbol
  };

  template <class Lane>
  HWY_INLINE void score_row(const Columns<Lane>& group, size_t row) {
    using Bits = std::make_unsigned_t<Lane>;
    const Tag<Lane> d;
    const hn::RebindToUnsigned<Tag<Lane>> du;
    const size_t lanes = hn::Lanes(d);
    const Symbols text = row_texts_[rows_[row]];
    const int length = static_cast<int>(text.size());
    const int row_reach = reach(length, 0);
    const int end =
        std::min<int>(length, 8 * sizeof(Lane) + std::max<int>(row_reach, 4 * sizeof(Lane)));
    const Lane* const masks = group.masks;
    Lane* const frees = reinterpret_cast<Lane*>(free_.data());

    const auto one = hn::Set(d, 1);
    // Steps for which the window still grows. It stops at 0, since a lane cannot count further.
    auto growth = hn::Max(hn::Load(d, group.reaches), hn::Set(d, row_reach));
    auto window = hn::Or(hn::Load(d, group.windows),
                         hn::Set(d, Positions<Bits, 1>::below(row_reach + 1).words[0]));
    auto taken = hn::Zero(d);
    for (int j = 0; j < end; ++j) {
      const auto free = hn::AndNot(taken, hn::And(hn::Load(d, masks + text[j] * lanes), window));
      hn::Store(free, d, frees + j * lanes);
      taken = hn::OrAnd(taken, free, hn::Neg(free));
      const auto grows = hn::Min(growth, one);
      window = hn::Or(hn::Add(window, window), grows);
      growth = hn::Sub(growth, grows);
    }

    auto pending = taken;
    auto out_of_order = hn::Zero(d);
    for (int j = 0; j < end; ++j) {
      const auto unmatched = hn::Eq(hn::Load(d, frees + j * lanes), hn::Zero(d));
      const auto partner = hn::IfThenZeroElse(unmatched, hn::And(pending, hn::Neg(pending)));
      out_of_order =
          hn::Or(out_of_order, hn::AndNot(hn::Load(d, masks + text[j] * lanes), partner));
      pending = hn::Xor(pending, partner);
    }

    auto in_place = hn::Zero(d);
    for (int j = 0; j < std::min(length, kMaxPrefix); ++j) {
      in_place = hn::OrAnd(in_place, hn::Load(d, masks + text[j] * lanes), hn::Set(d, 1 << j));
    }
    const auto prefix = hn::AndNot(hn::Add(in_place, one), in_place);

    alignas(kVectorBytes) Bits counts[3][kMostLanes];
    hn::Store(hn::PopulationCount(hn::BitCast(du, taken)), du, counts[0]);
    hn::Store(hn::PopulationCount(hn::BitCast(du, out_of_order)), du, counts[1]);
    hn::Store(hn::PopulationCount(hn::BitCast(du, prefix)), du, counts[2]);
    const Scoring scoring = grid_.scoring;
    float* HWY_RESTRICT const out = scores_ + row * grid_.columns.size() + group.first;
    for (size_t lane = 0, count = group.count; lane < count; ++lane) {
      const Matches matches{static_cast<int>(counts[0][lane]), static_cast<int>(counts[1][lane])};
      out[lane] = static_cast<float>(
          score(scoring, length, group.lengths[lane], matches, static_cast<int>(counts[2][lane])));
    }
  }

  uint32_t score_alone(uint32_t column) {
    if (!pattern_) pattern_ = std::make_unique<Pattern>(grid_.alphabet_size);
    pattern_->assign(column_texts_[column]);
    for (size_t row = 0; row < rows_.size(); ++row) {
      const Symbols text = row_texts_[rows_[row]];
      if (text.size() > kMaxBitParallel) context_.check();
      scores_[row * grid_.columns.size() + column] =
          static_cast<float>(pattern_->score(grid_.scoring, text, 0));
    }
    return 1;
  }

  Context& context_;
  const Grid& grid_;
  const Records row_texts_;
  const Records column_texts_;
  const std::span<const uint32_t> rows_;
  float* const scores_;
  Buffer<std::byte> masks_;
  Buffer<std::byte> free_;  // what the first walk found at each of a row's symbols
  std::unique_ptr<Pattern> pattern_;
};

void score_patch(Context& context, const Grid& grid, std::span<const uint32_t> rows, Range columns,
                 float* scores) {
  Patch(context, grid, rows, scores).score_columns(columns);
}

}  // namespace pgk::jaro_winkler::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pgk::jaro_winkler {
namespace {

HWY_EXPORT(score_patch);

class CpuGridScorer : public GridScorer {
 public:
  CpuGridScorer(Context& context, const Grid& grid)
      : context_(context),
        grid_(grid),
        scores_(std::min(band_rows(), grid.rows.size()) * grid.columns.size()) {}

  size_t band_rows() const final {
    const size_t width = grid_.column_records.size();
    const size_t cached = context_.threads() * kCpuBandCellsPerThread / width;
    return std::max<size_t>(std::min(std::max(cached, kFewestBandRows), kBandCells / width), 1);
  }

  void write(const Band& band, Sink& sink) override {
    score_rows(context_, grid_, band.records, scores_.data(), band.advance);
    const size_t width = grid_.column_records.size();
    sink.produce<float>(band.places.size() * width, [&](size_t first, std::span<float> batch) {
      context_.for_ranges(batch.size(), 2 * kGrain, [&](size_t begin, size_t end) {
        size_t row = (first + begin) / width;
        for (size_t column = (first + begin) % width; begin < end; ++row, column = 0) {
          const float* const scores = &scores_[band.places[row] * grid_.columns.size()];
          const auto records =
              grid_.column_records.subspan(column, std::min(width - column, end - begin));
          std::ranges::transform(records, &batch[begin],
                                 [&](uint32_t record) { return scores[record]; });
          begin += records.size();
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
      std::clamp<size_t>(round_up(width / (8 * context.threads()), 32), 32, kTileColumns);
  const size_t across = ceil_div(width, patch_width);
  const size_t patches = ceil_div(rows.size(), kCpuTaskRows) * across;
  context.for_each(patches, [&](size_t patch) {
    const size_t row = patch / across * kCpuTaskRows;
    // The longest columns first, so that the last tasks to finish are short ones.
    const size_t column = (across - 1 - patch % across) * patch_width;
    HWY_DYNAMIC_DISPATCH(score_patch)
    (context, grid, rows.subspan(row, std::min<size_t>(kCpuTaskRows, rows.size() - row)),
     Range::of(column, std::min(width, column + patch_width)), scores + row * width);
    advance(share(1, patches));
  });
}

std::unique_ptr<GridScorer> cpu_grid_scorer(Context& context, const Grid& grid) {
  return std::make_unique<CpuGridScorer>(context, grid);
}

}  // namespace pgk::jaro_winkler
#endif

// Each SIMD lane holds one column's positions, and a row's symbols are the same for all lanes, so
// neither matching nor counting what is out of order ever branches.
#include "measures/jaro_winkler/patch.h"

#include <cstring>

#include "measures/jaro_winkler/pattern.h"
#include "runtime/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "measures/jaro_winkler/patch.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pgk::jaro_winkler::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kVectorBytes = 64;
constexpr size_t kMostLanes = kVectorBytes / sizeof(int16_t);

// Only these targets have a fused multiply-add.
using Length =
    std::conditional_t<HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || HWY_ARCH_ARM_A64,
                       FastDivisor, Divisor>;

template <class Kind>
HWY_INLINE Kind make_length(int count, double reciprocal) {
  if constexpr (std::is_same_v<Kind, FastDivisor>) {
    return {count, reciprocal};
  } else {
    return {count};
  }
}

class PatchScorer : Patch {
 public:
  PatchScorer(Context& context, const Patch& patch)
      : Patch(patch), context_(context), masks_(context.memory, alphabet_size * kVectorBytes) {
    size_t longest = 0;
    for (const uint32_t row : rows) longest = std::max(longest, row_texts[row].size());
    free_ = {context.memory, longest * kVectorBytes};
  }

  void run() {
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
  uint32_t score_in_lanes(Range rest) {
    using Bits = std::make_unsigned_t<Lane>;
    const size_t lanes = hn::Lanes(Tag<Lane>());
    const size_t most = std::min<size_t>(lanes, rest.size());
    uint32_t count = 0;
    while (count < most && column_texts[rest.begin + count].size() <= 8 * sizeof(Lane)) ++count;
    if (count == 0 || (sizeof(Lane) < sizeof(int64_t) && count < most && 2 * count < lanes))
      return 0;

    Lane* const masks = reinterpret_cast<Lane*>(masks_.data());
    Columns<Lane> group{.first = rest.begin, .count = count, .masks = masks};
    for (uint32_t lane = 0; lane < count; ++lane) {
      const Symbols text = column_texts[rest.begin + lane];
      for (size_t i = 0; i < text.size(); ++i) masks[text[i] * lanes + lane] |= Bits{1} << i;
      group.lengths[lane] = static_cast<int>(text.size());
      group.reciprocals[lane] = FastDivisor{group.lengths[lane]}.reciprocal;
      group.reaches[lane] = reach(group.lengths[lane], 0);
      group.windows[lane] = Positions<Bits, 1>::below(group.reaches[lane] + 1).words[0];
    }
    for (size_t row = 0; row < rows.size(); ++row) score_row(group, row);
    for (uint32_t lane = 0; lane < count; ++lane) {
      for (const Symbol symbol : column_texts[rest.begin + lane]) masks[symbol * lanes + lane] = 0;
    }
    return count;
  }

  template <class Lane>
  struct Columns {
    uint32_t first;
    uint32_t count;
    const Lane* masks;  // [symbol][lane]
    alignas(kVectorBytes) int lengths[kMostLanes];
    alignas(kVectorBytes) double reciprocals[kMostLanes];
    alignas(kVectorBytes) Lane reaches[kMostLanes];
    alignas(kVectorBytes) Lane windows[kMostLanes];  // at the row's first symbol
  };

  template <class Lane>
  HWY_INLINE void score_row(const Columns<Lane>& group, size_t row) {
    using Bits = std::make_unsigned_t<Lane>;
    const Tag<Lane> d;
    const hn::RebindToUnsigned<Tag<Lane>> du;
    const size_t lanes = hn::Lanes(d);
    const Symbols text = row_texts[rows[row]];
    const int length = static_cast<int>(text.size());
    if (text.size() > kMaxBitParallel) context_.check();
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
    const Scoring options = scoring;
    const Length row_length{length};
    // Whole vectors are faster than a loop's remainder, so all lanes are scored.
    alignas(kVectorBytes) float found[kMostLanes];
    for (size_t lane = 0; lane < lanes; ++lane) {
      const Length column_length =
          make_length<Length>(group.lengths[lane], group.reciprocals[lane]);
      found[lane] = static_cast<float>(
          score_by(options, row_length, column_length, Divisor{static_cast<int>(counts[0][lane])},
                   static_cast<int>(counts[1][lane]), static_cast<int>(counts[2][lane])));
    }
    float* const out = scores + row * stride + (group.first - columns.begin);
    if (group.count == lanes) {
      std::memcpy(out, found, lanes * sizeof(float));
    } else {
      std::copy_n(found, group.count, out);
    }
  }

  uint32_t score_alone(uint32_t column) {
    if (!pattern_) pattern_ = std::make_unique<Pattern>(context_.memory, alphabet_size);
    pattern_->assign(column_texts[column]);
    for (size_t row = 0; row < rows.size(); ++row) {
      const Symbols text = row_texts[rows[row]];
      if (text.size() > kMaxBitParallel) context_.check();
      scores[row * stride + column - columns.begin] =
          static_cast<float>(pattern_->score(scoring, text, 0));
    }
    return 1;
  }

  Context& context_;
  Buffer<std::byte> masks_;
  Buffer<std::byte> free_;  // what the first walk found at each of a row's symbols
  std::unique_ptr<Pattern> pattern_;
};

void score_patch(Context& context, const Patch& patch) { PatchScorer(context, patch).run(); }

}  // namespace pgk::jaro_winkler::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pgk::jaro_winkler {

void score_patch(Context& context, const Patch& patch) {
  PGK_FOR_THIS_PROCESSOR(score_patch)(context, patch);
}

}  // namespace pgk::jaro_winkler
#endif

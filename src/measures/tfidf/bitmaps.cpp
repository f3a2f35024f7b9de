#include "measures/tfidf/bitmaps.h"

#include <array>

#include "runtime/fetch_ahead.h"
#include "runtime/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "measures/tfidf/bitmaps.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pgk::tfidf::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE void add_lists(const Strip& strip, uint8_t* sums) {
  constexpr size_t kVectors = 8;
  constexpr size_t kBytesAhead = 128;
  const hn::ScalableTag<uint8_t> bytes;
  const size_t lanes = hn::Lanes(bytes);
  for (size_t first = 0; first < kStripTargets; first += kVectors * lanes) {
    hn::Vec<decltype(bytes)> vectors[kVectors];
    for (auto& vector : vectors) vector = hn::Zero(bytes);
    for (const Strip::List& list : strip.lists) {
      const auto added = hn::Set(bytes, list.added);
      const uint8_t* const bits = list.bits + (strip.first + first) / 8;
      fetch_ahead(bits + kBytesAhead);
      for (size_t i = 0; i < kVectors; ++i) {
#if HWY_TARGET == HWY_SCALAR
        // A vector has one lane, so its bit does not begin a byte.
        const auto listed = hn::FirstN(bytes, *bits >> i & 1);
#else
        const auto listed = hn::LoadMaskBits(bytes, bits + i * lanes / 8);
#endif
        vectors[i] = hn::SaturatedAdd(vectors[i], hn::IfThenElseZero(listed, added));
      }
    }
    for (size_t i = 0; i < kVectors; ++i) hn::Store(vectors[i], bytes, sums + first + i * lanes);
  }
}

size_t find_high(const Strip& strip, int16_t least, uint32_t* places) {
  HWY_ALIGN std::array<uint8_t, kStripTargets> sums;
  add_lists(strip, sums.data());

  const hn::ScalableTag<int16_t> words;
  const hn::Rebind<uint8_t, decltype(words)> bytes;
  const auto too_low = hn::Set(words, static_cast<int16_t>(least - 1));
  size_t count = 0;
  for (uint32_t first = 0; first < kStripTargets; first += hn::Lanes(words)) {
    const auto added =
        hn::ShiftLeftSame(hn::PromoteTo(words, hn::Load(bytes, &sums[first])), strip.shift);
    const auto high = hn::SaturatedAdd(hn::LoadU(words, strip.tallies + first), added) > too_low;
    if (hn::AllFalse(words, high)) continue;
    uint64_t bits = 0;
    hn::StoreMaskBits(words, high, reinterpret_cast<uint8_t*>(&bits));
    for (; bits != 0; bits &= bits - 1)
      places[count++] = strip.first + first + std::countr_zero(bits);
  }
  return count;
}

}  // namespace pgk::tfidf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pgk::tfidf {

FindHigh choose_find_high() { return PGK_FOR_THIS_PROCESSOR(find_high); }

Bitmaps::Bitmaps(Context& context, const Lists& lists)
    : bytes_each_(round_up(lists.targets.size(), kStripTargets) / 8),
      first_rank_(lists.masses.size()) {
  if (lists.starts.empty()) return;
  const auto bytes_from = [&](size_t rank) { return (lists.masses.size() - rank) * bytes_each_; };
  while (first_rank_ > 0 && bytes_from(first_rank_ - 1) <=
                                lists.places.subspan(lists.starts[first_rank_ - 1]).size_bytes())
    --first_rank_;
  // Highway may read eight bytes for a mask of fewer.
  bits_ = {context.memory, bytes_from(first_rank_) + sizeof(uint64_t)};
  context.for_each(lists.masses.size() - first_rank_, [&](size_t i) {
    uint8_t* const bits = &bits_[i * bytes_each_];
    const uint32_t* const list = &lists.starts[first_rank_ + i];
    for (const uint32_t place : lists.places.subspan(list[0], list[1] - list[0]))
      bits[place / 8] |= 1U << place % 8;
  });
}

}  // namespace pgk::tfidf
#endif

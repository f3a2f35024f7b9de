#include "search/cpu/filter.h"

#include <cstring>

#include "runtime/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "search/cpu/filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pgk::search::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using WordTag = hn::CappedTag<uint64_t, kTileTargets / 64>;
using Words = hn::Vec<WordTag>;

// Adds a and b to `sum`, bit by bit, and returns the carries.
HWY_INLINE Words add_two(Words& sum, Words a, Words b) {
  const Words differ = hn::Xor(a, b);
  const Words carry = hn::Xor(a, hn::And(differ, hn::Xor(sum, a)));  // differ ? sum : a
  sum = hn::Xor(sum, differ);
  return carry;
}

// Finds the targets that lack at most `spare` of a query's features. Each target has a binary
// counter, one bit in each of Digits vectors, that starts `spare` short of overflowing.
template <int Digits>
HWY_INLINE bool count_lacking(std::span<const SignatureFilter::FeatureGroup> groups, int spare,
                              const TileBitmaps& bitmaps, TargetSet& alive) {
  const WordTag d;
  Words all_over = hn::Not(hn::Zero(d));
  for (size_t word = 0; word < alive.words.size(); word += hn::Lanes(d)) {
    const auto* const base = reinterpret_cast<const char*>(&bitmaps[0].words[word]);
    Words digits[Digits];
    for (int i = 0; i < Digits; ++i) digits[i] = hn::Set(d, uint64_t{(spare >> i & 1U)} - 1);
    Words over = hn::Zero(d);
    for (const SignatureFilter::FeatureGroup& group : groups) {
      Words lack[4];
      for (int i = 0; i < 4; ++i)
        lack[i] = hn::Load(d, reinterpret_cast<const uint64_t*>(base + group[i]));
      const Words first_twos = add_two(digits[0], lack[0], lack[1]);
      const Words more_twos = add_two(digits[0], lack[2], lack[3]);
      Words carry = add_two(digits[1], first_twos, more_twos);
      for (int i = 2; i < Digits; ++i) {
        const Words next = hn::And(digits[i], carry);
        digits[i] = hn::Xor(digits[i], carry);
        carry = next;
      }
      over = hn::Or(over, carry);
    }
    hn::Store(hn::Not(over), d, &alive.words[word]);
    all_over = hn::And(all_over, over);
  }
  return !hn::AllTrue(d, hn::Eq(all_over, hn::Not(hn::Zero(d))));
}

void count_features(const SignatureFilter& filter, size_t queries, const Spares& spares,
                    const TileBitmaps* bitmaps, Survivors& survivors) {
  // Lists are built without branches, which no predictor could learn here.
  std::array<uint32_t, kCpuTaskQueries> open;
  size_t open_count = 0;
  for (size_t query = 0; query < queries; ++query) {
    open[open_count] = query;
    open_count += spares[query] >= 0 ? 1 : 0;
  }

  size_t count = 0;
  for (const uint32_t query : std::span(open.data(), open_count)) {
    const std::span groups = filter.features(query);
    const int spare = spares[query];
    TargetSet& alive = survivors.targets[count];
    bool any = true;
    if (bitmaps == nullptr || spare >= 1 << 7) {
      alive.words.fill(UINT64_MAX);
    } else if (spare < 1 << 2) {
      any = count_lacking<2>(groups, spare, *bitmaps, alive);
    } else if (spare < 1 << 4) {
      any = count_lacking<4>(groups, spare, *bitmaps, alive);
    } else {
      any = count_lacking<7>(groups, spare, *bitmaps, alive);
    }
    survivors.places[count] = query;
    count += any ? 1 : 0;
  }
  survivors.count = count;
}

}  // namespace pgk::search::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pgk::search {
namespace {

template <class Use>
void for_bits(const Signature& signature, const Use& use) {
  for (int word = 0; word < kSignatureBits / 32; ++word) {
    for (uint32_t bits = signature.words[word]; bits != 0; bits &= bits - 1) {
      use(32 * word + std::countr_zero(bits));
    }
  }
}

}  // namespace

Buffer<TileBitmaps> make_bitmaps(Context& context, const TiledTargets& prepared) {
  if (!prepared.is_filtered()) return {};
  Buffer<TileBitmaps> bitmaps(context.memory, prepared.tiles().size());
  context.for_ranges(bitmaps.size(), kGrain / kTileTargets, [&](size_t begin, size_t end) {
    for (size_t tile = begin; tile < end; ++tile) {
      TileBitmaps& lacking = bitmaps[tile];
      std::memset(lacking.data(), 0xff, kSignatureBits * sizeof(TargetSet));
      const Range targets = prepared.tiles()[tile].targets;
      for (uint32_t i = 0; i < targets.size(); ++i) {
        for_bits(prepared.texts().view().summaries<Signature>()[targets.begin + i],
                 [&](int bit) { lacking[bit].words[i / 64] &= ~(uint64_t{1} << i % 64); });
      }
    }
  });
  return bitmaps;
}

// NOLINTNEXTLINE(*-member-init): only the task's count of starts are used
SignatureFilter::SignatureFilter(const CpuTask& task, std::span<const TileBitmaps> bitmaps)
    : task_(task), bitmaps_(bitmaps) {
  constexpr uint16_t kPadding = kSignatureBits * sizeof(TargetSet);
  starts_[0] = 0;
  for (size_t place = 0; place < task.count; ++place) {
    size_t listed = 0;
    for_bits(task.queries.summaries<Signature>()[task.first + place], [&](int bit) {
      if (listed % 4 == 0) groups_.push_back({kPadding, kPadding, kPadding, kPadding});
      groups_.back()[listed++ % 4] = bit * sizeof(TargetSet);
    });
    starts_[place + 1] = groups_.size();
  }
}

void SignatureFilter::count_features(uint32_t index, const Spares& spares,
                                     Survivors& survivors) const {
  PGK_FOR_THIS_PROCESSOR(count_features)
  (*this, task_.count, spares, bitmaps_.empty() ? nullptr : &bitmaps_[index], survivors);
}

}  // namespace pgk::search
#endif

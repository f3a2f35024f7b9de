#include "search/cpu/filter.h"

#include <cstring>

#include "runtime/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "search/cpu/filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pgk::jaro_winkler::HWY_NAMESPACE {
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
HWY_INLINE bool count_lacking(std::span<const FilterQueries::FeatureGroup> groups, int spare,
                              const TileBitmaps& bitmaps, TargetSet& alive) {
  const WordTag d;
  Words all_over = hn::Not(hn::Zero(d));
  for (size_t word = 0; word < alive.words.size(); word += hn::Lanes(d)) {
    const auto* const base = reinterpret_cast<const char*>(&bitmaps[0].words[word]);
    Words digits[Digits];
    for (int i = 0; i < Digits; ++i) digits[i] = hn::Set(d, uint64_t{(spare >> i & 1U)} - 1);
    Words over = hn::Zero(d);
    for (const FilterQueries::FeatureGroup& group : groups) {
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

void filter_texts(const FilterQueries& queries, Scoring scoring, const Tile& shared_tile,
                  const TileBitmaps* bitmaps, Survivors& survivors) {
  const Tile tile = shared_tile;
  std::array<int, kCpuTaskQueries> spares;
  for (size_t query = 0; query < queries.count; ++query) {
    const int spare =
        tile.spare(scoring, queries.lengths[query], queries.heads[query], queries.cutoffs[query]);
    spares[query] = (queries.targets[query] & tile.targets).empty() ? -1 : spare;
  }
  // Lists are built without branches, which no predictor could learn here.
  std::array<uint32_t, kCpuTaskQueries> open;
  size_t open_count = 0;
  for (size_t query = 0; query < queries.count; ++query) {
    open[open_count] = query;
    open_count += spares[query] >= 0 ? 1 : 0;
  }

  size_t count = 0;
  for (const uint32_t query : std::span(open.data(), open_count)) {
    const std::span groups(queries.groups.data() + queries.group_starts[query],
                           queries.groups.data() + queries.group_starts[query + 1]);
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
    survivors.queries[count] = query;
    count += any ? 1 : 0;
  }
  survivors.count = count;
}

// A tile's sketches of one field, member by member.
struct alignas(64) FieldSketches {
  std::array<uint32_t, kTileTargets> low, high;
  std::array<int32_t, kTileTargets> inverse_length, unseen, initial;
};

// least_loss, for a vector of targets.
template <class Tag>
HWY_INLINE hn::Vec<Tag> least_losses(Tag d, const Sketch& query, const FieldSketches& field,
                                     size_t target, const Weight& weight) {
  const hn::RebindToUnsigned<Tag> du;
  const auto shared = hn::Add(
      hn::PopulationCount(hn::And(hn::Load(du, &field.low[target]), hn::Set(du, query.low))),
      hn::PopulationCount(hn::And(hn::Load(du, &field.high[target]), hn::Set(du, query.high))));
  const auto matches = hn::Add(hn::BitCast(d, shared), hn::Min(hn::Load(d, &field.unseen[target]),
                                                               hn::Set(d, query.unseen)));
  const auto inverses =
      hn::Add(hn::Load(d, &field.inverse_length[target]), hn::Set(d, query.inverse_length));
  const auto bonus = hn::Eq(hn::Load(d, &field.initial[target]), hn::Set(d, query.initial));
  return hn::Mul(
      hn::Sub(hn::Set(d, 2 * Sketch::kOne), hn::Mul(matches, inverses)),
      hn::IfThenElse(bonus, hn::Set(d, weight.coarse_if_bonus), hn::Set(d, weight.coarse)));
}

void filter_records(const FilterQueries& queries, const PreparedTargets& prepared, const Tile& tile,
                    Survivors& survivors) {
  const std::span<const Weight> weights = prepared.rules.weights;
  const size_t used = std::min(weights.size(), kFilteredFields);
  const Buffer<FieldSketches> fields(used);
  for (size_t target = 0; target < tile.targets.size(); ++target) {
    for (size_t f = 0; f < used; ++f) {
      const Sketch& sketch =
          prepared.targets.sketches[(tile.targets.begin + target) * weights.size() + f];
      fields[f].low[target] = sketch.low;
      fields[f].high[target] = sketch.high;
      fields[f].inverse_length[target] = sketch.inverse_length;
      fields[f].unseen[target] = sketch.unseen;
      fields[f].initial[target] = sketch.initial;
    }
  }

  const hn::CappedTag<int32_t, 16> d;
  survivors.count = 0;
  for (size_t query = 0; query < queries.count; ++query) {
    const Range range = queries.targets[query] & tile.targets;
    if (range.empty()) continue;
    const Sketch* const sketches = queries.sketches + query * weights.size();
    const auto allowance = hn::Set(d, prepared.rules.coarse_allowance(queries.cutoffs[query]));
    TargetSet& alive = survivors.targets[survivors.count];
    alive = {};
    bool any = false;
    const size_t first = (range.begin - tile.targets.begin) / hn::Lanes(d) * hn::Lanes(d);
    for (size_t target = first; target < range.end - tile.targets.begin; target += hn::Lanes(d)) {
      auto loss = least_losses(d, sketches[0], fields[0], target, weights[0]);
      for (size_t f = 1; f < used; ++f) {
        loss = hn::Add(loss, least_losses(d, sketches[f], fields[f], target, weights[f]));
        if (hn::AllTrue(d, hn::Gt(loss, allowance))) break;
      }
      const auto passes = hn::Not(hn::Gt(loss, allowance));
      if (hn::AllFalse(d, passes)) continue;
      uint8_t bits[sizeof(uint64_t)] = {};
      hn::StoreMaskBits(d, passes, bits);
      alive.words[target / 64] |= (uint64_t{bits[1]} << 8 | bits[0]) << target % 64;
      any = true;
    }
    if (any) survivors.queries[survivors.count++] = query;
  }
}

}  // namespace pgk::jaro_winkler::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pgk::jaro_winkler {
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

Buffer<TileBitmaps> make_bitmaps(Context& context, const PreparedTargets& prepared) {
  if (!prepared.filtered || !prepared.rules.weights.empty()) return {};
  Buffer<TileBitmaps> bitmaps(prepared.tiles.size());
  context.for_ranges(bitmaps.size(), kGrain / kTileTargets, [&](size_t begin, size_t end) {
    for (size_t tile = begin; tile < end; ++tile) {
      TileBitmaps& lacking = bitmaps[tile];
      std::memset(lacking.data(), 0xff, kSignatureBits * sizeof(TargetSet));
      const Range targets = prepared.tiles[tile].targets;
      for (uint32_t i = 0; i < targets.size(); ++i) {
        for_bits(prepared.targets.signatures[targets.begin + i],
                 [&](int bit) { lacking[bit].words[i / 64] &= ~(uint64_t{1} << i % 64); });
      }
    }
  });
  return bitmaps;
}

// NOLINTNEXTLINE(*-member-init): only the first `count` of each array are used
FilterQueries::FilterQueries(const PreparedTargets& prepared, const Scan& scan, const Task& task)
    : count(task.queries.size()) {
  const TextsView records = scan.queries.view();
  const bool weighted = !prepared.rules.weights.empty();
  sketches = weighted ? records.sketches + task.queries.begin * records.field_count : nullptr;
  group_starts[0] = 0;
  for (size_t i = 0; i < count; ++i) {
    const size_t query = task.queries.begin + i;
    targets[i] = scan.lengths.contains(records.longest_field(query)) ? scan.ranges[query] : Range{};
    lengths[i] = records.records[query].length;
    heads[i] = records.records[query].head;
    if (prepared.filtered && !weighted) {
      constexpr uint16_t kPadding = kSignatureBits * sizeof(TargetSet);
      size_t listed = 0;
      for_bits(records.signatures[query], [&](int bit) {
        if (listed % 4 == 0) groups.push_back({kPadding, kPadding, kPadding, kPadding});
        groups.back()[listed++ % 4] = bit * sizeof(TargetSet);
      });
    }
    group_starts[i + 1] = groups.size();
  }
}

void filter_texts(const FilterQueries& queries, Scoring scoring, const Tile& tile,
                  const TileBitmaps* bitmaps, Survivors& survivors) {
  PGK_FOR_THIS_PROCESSOR(filter_texts)(queries, scoring, tile, bitmaps, survivors);
}

void filter_records(const FilterQueries& queries, const PreparedTargets& prepared, const Tile& tile,
                    Survivors& survivors) {
  PGK_FOR_THIS_PROCESSOR(filter_records)(queries, prepared, tile, survivors);
}

}  // namespace pgk::jaro_winkler
#endif

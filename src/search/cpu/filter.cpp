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

using WordTag = hn::CappedTag<uint64_t, kTileColumns / 64>;
using Words = hn::Vec<WordTag>;

// Adds a and b to `sum`, bit by bit, and returns the carries.
HWY_INLINE Words add_two(Words& sum, Words a, Words b) {
  const Words differ = hn::Xor(a, b);
  const Words carry = hn::Xor(a, hn::And(differ, hn::Xor(sum, a)));  // differ ? sum : a
  sum = hn::Xor(sum, differ);
  return carry;
}

// Finds the columns that lack at most `spare` of a row's features. Each column has a binary
// counter, one bit in each of Digits vectors, that starts `spare` short of overflowing.
template <int Digits>
HWY_INLINE bool count_lacking(std::span<const FilterRows::FeatureGroup> groups, int spare,
                              const TileBitmaps& bitmaps, ColumnSet& alive) {
  const WordTag d;
  Words all_over = hn::Not(hn::Zero(d));
  for (size_t word = 0; word < alive.words.size(); word += hn::Lanes(d)) {
    const auto* const base = reinterpret_cast<const char*>(&bitmaps[0].words[word]);
    Words digits[Digits];
    for (int i = 0; i < Digits; ++i) digits[i] = hn::Set(d, uint64_t{(spare >> i & 1U)} - 1);
    Words over = hn::Zero(d);
    for (const FilterRows::FeatureGroup& group : groups) {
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

void filter_texts(const FilterRows& rows, Scoring scoring, const Tile& shared_tile,
                  const TileBitmaps* bitmaps, Survivors& survivors) {
  const Tile tile = shared_tile;
  std::array<int, kCpuTaskRows> spares;
  for (size_t row = 0; row < rows.count; ++row) {
    const int spare = tile.spare(scoring, rows.lengths[row], rows.heads[row], rows.floors[row]);
    spares[row] = (rows.columns[row] & tile.columns).empty() ? -1 : spare;
  }
  // Lists are built without branches, which no predictor could learn here.
  std::array<uint32_t, kCpuTaskRows> open;
  size_t open_count = 0;
  for (size_t row = 0; row < rows.count; ++row) {
    open[open_count] = row;
    open_count += spares[row] >= 0 ? 1 : 0;
  }

  size_t count = 0;
  for (const uint32_t row : std::span(open.data(), open_count)) {
    const std::span groups(rows.groups.data() + rows.group_starts[row],
                           rows.groups.data() + rows.group_starts[row + 1]);
    const int spare = spares[row];
    ColumnSet& alive = survivors.columns[count];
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
    survivors.rows[count] = row;
    count += any ? 1 : 0;
  }
  survivors.count = count;
}

// A tile's sketches of one field, member by member.
struct alignas(64) FieldSketches {
  std::array<uint32_t, kTileColumns> low, high;
  std::array<int32_t, kTileColumns> inverse_length, unseen, initial;
};

// least_loss, for a vector of columns.
template <class Tag>
HWY_INLINE hn::Vec<Tag> least_losses(Tag d, const Sketch& row, const FieldSketches& field,
                                     size_t column, const Weight& weight) {
  const hn::RebindToUnsigned<Tag> du;
  const auto shared = hn::Add(
      hn::PopulationCount(hn::And(hn::Load(du, &field.low[column]), hn::Set(du, row.low))),
      hn::PopulationCount(hn::And(hn::Load(du, &field.high[column]), hn::Set(du, row.high))));
  const auto matches = hn::Add(hn::BitCast(d, shared),
                               hn::Min(hn::Load(d, &field.unseen[column]), hn::Set(d, row.unseen)));
  const auto inverses =
      hn::Add(hn::Load(d, &field.inverse_length[column]), hn::Set(d, row.inverse_length));
  const auto bonus = hn::Eq(hn::Load(d, &field.initial[column]), hn::Set(d, row.initial));
  return hn::Mul(
      hn::Sub(hn::Set(d, 2 * Sketch::kOne), hn::Mul(matches, inverses)),
      hn::IfThenElse(bonus, hn::Set(d, weight.coarse_if_bonus), hn::Set(d, weight.coarse)));
}

void filter_records(const FilterRows& rows, const Haystack& haystack, const Tile& tile,
                    Survivors& survivors) {
  const std::span<const Weight> weights = haystack.rules.weights;
  const size_t used = std::min(weights.size(), kFilteredFields);
  const Buffer<FieldSketches> fields(used);
  for (size_t column = 0; column < tile.columns.size(); ++column) {
    for (size_t f = 0; f < used; ++f) {
      const Sketch& sketch =
          haystack.columns.sketches[(tile.columns.begin + column) * weights.size() + f];
      fields[f].low[column] = sketch.low;
      fields[f].high[column] = sketch.high;
      fields[f].inverse_length[column] = sketch.inverse_length;
      fields[f].unseen[column] = sketch.unseen;
      fields[f].initial[column] = sketch.initial;
    }
  }

  const hn::CappedTag<int32_t, 16> d;
  survivors.count = 0;
  for (size_t row = 0; row < rows.count; ++row) {
    const Range range = rows.columns[row] & tile.columns;
    if (range.empty()) continue;
    const Sketch* const sketches = rows.sketches + row * weights.size();
    const auto allowance = hn::Set(d, haystack.rules.coarse_allowance(rows.floors[row]));
    ColumnSet& alive = survivors.columns[survivors.count];
    alive = {};
    bool any = false;
    const size_t first = (range.begin - tile.columns.begin) / hn::Lanes(d) * hn::Lanes(d);
    for (size_t column = first; column < range.end - tile.columns.begin; column += hn::Lanes(d)) {
      auto loss = least_losses(d, sketches[0], fields[0], column, weights[0]);
      for (size_t f = 1; f < used; ++f) {
        loss = hn::Add(loss, least_losses(d, sketches[f], fields[f], column, weights[f]));
        if (hn::AllTrue(d, hn::Gt(loss, allowance))) break;
      }
      const auto passes = hn::Not(hn::Gt(loss, allowance));
      if (hn::AllFalse(d, passes)) continue;
      uint8_t bits[sizeof(uint64_t)] = {};
      hn::StoreMaskBits(d, passes, bits);
      alive.words[column / 64] |= (uint64_t{bits[1]} << 8 | bits[0]) << column % 64;
      any = true;
    }
    if (any) survivors.rows[survivors.count++] = row;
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

Buffer<TileBitmaps> make_bitmaps(Context& context, const Haystack& haystack) {
  if (!haystack.filtered || !haystack.rules.weights.empty()) return {};
  Buffer<TileBitmaps> bitmaps(haystack.tiles.size());
  context.for_ranges(bitmaps.size(), kGrain / kTileColumns, [&](size_t begin, size_t end) {
    for (size_t tile = begin; tile < end; ++tile) {
      TileBitmaps& lacking = bitmaps[tile];
      std::memset(lacking.data(), 0xff, kSignatureBits * sizeof(ColumnSet));
      const Range columns = haystack.tiles[tile].columns;
      for (uint32_t i = 0; i < columns.size(); ++i) {
        for_bits(haystack.columns.signatures[columns.begin + i],
                 [&](int bit) { lacking[bit].words[i / 64] &= ~(uint64_t{1} << i % 64); });
      }
    }
  });
  return bitmaps;
}

// NOLINTNEXTLINE(*-member-init): only the first `count` of each array are used
FilterRows::FilterRows(const Haystack& haystack, const Scan& scan, const Task& task)
    : count(task.rows.size()) {
  const Records records = scan.rows.view();
  const bool weighted = !haystack.rules.weights.empty();
  sketches = weighted ? records.sketches + task.rows.begin * records.fields : nullptr;
  group_starts[0] = 0;
  for (size_t i = 0; i < count; ++i) {
    const size_t row = task.rows.begin + i;
    columns[i] = scan.lengths.contains(records.longest_field(row)) ? scan.ranges[row] : Range{};
    lengths[i] = records.records[row].length;
    heads[i] = records.records[row].head;
    if (haystack.filtered && !weighted) {
      constexpr uint16_t kPadding = kSignatureBits * sizeof(ColumnSet);
      size_t listed = 0;
      for_bits(records.signatures[row], [&](int bit) {
        if (listed % 4 == 0) groups.push_back({kPadding, kPadding, kPadding, kPadding});
        groups.back()[listed++ % 4] = bit * sizeof(ColumnSet);
      });
    }
    group_starts[i + 1] = groups.size();
  }
}

void filter_texts(const FilterRows& rows, Scoring scoring, const Tile& tile,
                  const TileBitmaps* bitmaps, Survivors& survivors) {
  PGK_FOR_THIS_PROCESSOR(filter_texts)(rows, scoring, tile, bitmaps, survivors);
}

void filter_records(const FilterRows& rows, const Haystack& haystack, const Tile& tile,
                    Survivors& survivors) {
  PGK_FOR_THIS_PROCESSOR(filter_records)(rows, haystack, tile, survivors);
}

}  // namespace pgk::jaro_winkler
#endif

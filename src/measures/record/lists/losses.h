// What a field loses, in small integers, and where its levels begin.
#pragma once

#include "measures/record/bound.h"
#include "search/tuning.h"

namespace pgk::record::lists {

// Rounded down, in units of which all fields together can lose kAllLost.
using Loss = uint16_t;
constexpr int kAllLost = 1 << 15;

// Only these have lists. Any others are taken to lose nothing, until they are scored.
constexpr size_t kListedFields = search::kFilteredFields;
constexpr size_t kMostLevels = 12;

Loss loss_of(const Rules& rules, const FieldRule& field, double gain);
// A pair that loses more cannot reach the cutoff.
int allowed_loss(const Rules& rules, double cutoff);
// What a query's field loses with any target: it may be NULL, or have a ceiling.
Loss loss_of_query(const Rules& rules, const TextsView& queries, size_t query, size_t field);

struct FieldLosses {
  static constexpr int kGaps = 256;

  FieldLosses() = default;
  FieldLosses(const Rules& rules, const FieldRule& field);

  // By the symbols that each sketch has and the other lacks. The query's is not NULL.
  PGK_HOST_DEVICE int least(const Sketch& query, const Sketch& target) const {
    const uint64_t a = uint64_t{query.high} << 32 | query.low;
    const uint64_t b = uint64_t{target.high} << 32 | target.low;
    const int paired =
        std::min(query.length - count_ones(a & ~b), target.length - count_ones(b & ~a));
    const int lacking =
        is_of_both ? 2 * Sketch::kOne - paired * (query.inverse_length + target.inverse_length)
                   : Sketch::kOne - paired * std::min(query.inverse_length, target.inverse_length);
    const uint32_t gap =
        std::max(lacking, 0) * scales[query.initial == target.initial ? 1 : 0] >> 24;
    return by_gap[target.is_null() ? kGaps : gap];
  }
  PGK_HOST_DEVICE int most() const { return std::max(by_gap[kGaps - 1], by_gap[kGaps]); }

  // The least score of each level's values. The first level has the equal one alone.
  std::array<double, kMostLevels> least_scores{};
  uint32_t level_count = 0;
  bool is_of_both = false;               // see measures::Gap
  std::array<uint32_t, 2> scales{};      // with other initials, and with the same
  std::array<Loss, kGaps + 1> by_gap{};  // the last is for NULL
};

}  // namespace pgk::record::lists

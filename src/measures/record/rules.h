// The score of two records, and the bound on it: both count what each field takes away from 1.
//
// A record's score is the sum of its fields' scores, each times its share of the weights. So it
// reaches a cutoff only if the shares times the fields' gaps (what each lacks of 1) add up to no
// more than 1 - cutoff, its allowance.
//
// A field of lengths la and lb with m matches has a Jaro gap of at least (2 - m/la - m/lb) / 3, and
// a prefix bonus leaves at least 1 - 4 prefix_weight of that; see measures/jaro_winkler/bound.h.
// There is no bonus if the first characters differ. Sketches bound m. Of the characters that have a
// bit of their own, each bit that the other text lacks is one unmatched, so m is at most the shared
// bits plus either text's unseen characters.
//
// The filter adds these losses up in integers, in units of 1 / (3 Sketch::kOne Weight::kWhole).
// Inverse lengths round up and shares round down, so a loss is never overstated.
#pragma once

#include "measures/jaro_winkler/score.h"
#include "search/batch.h"
#include "text/texts_view.h"

namespace pgk::record {

// A short signature of one field, with what else the bound needs. All zeros for NULL, which so
// loses the most that the bound can show.
struct alignas(16) Sketch {
  static constexpr int kBits = 64;
  static constexpr int kOne = 1 << 16;

  uint32_t low;
  uint32_t high;
  int32_t inverse_length;  // kOne / length, rounded up
  uint16_t unseen;         // characters that have no bit of their own
  uint16_t initial;        // equal if the first characters are
};

struct Weight {
  // The coarse share of a field that has all the weight.
  static constexpr int kWhole = 1 << 12;

  double value;
  double share;             // of all weights
  int32_t coarse;           // share * kWhole, rounded down
  int32_t coarse_if_bonus;  // less the most that a prefix can give back
};

PGK_HOST_DEVICE int32_t least_loss(const Sketch& a, const Sketch& b, const Weight& weight) {
  const int matches =
      count_ones(a.low & b.low) + count_ones(a.high & b.high) + std::min<int>(a.unseen, b.unseen);
  return (2 * Sketch::kOne - matches * (a.inverse_length + b.inverse_length)) *
         (a.initial == b.initial ? weight.coarse_if_bonus : weight.coarse);
}

struct Rules {
  jaro_winkler::Scoring scoring;
  std::span<const Weight> weights;
  double total_weight;
  double slack;  // more than rounding can add to a weighted score

  PGK_HOST_DEVICE int32_t coarse_allowance(double cutoff) const {
    const double allowance = std::min(1 - cutoff + slack, 1.0);
    return static_cast<int32_t>(allowance * (3.0 * Sketch::kOne * Weight::kWhole)) + 1;
  }

  // The score of two records, or kRejected if it is surely below `cutoff`.
  // score_field(query's field, target's symbols, cutoff) does the same for a field.
  template <class ScoreField>
  PGK_HOST_DEVICE double score(const TextsView& queries, size_t query, const TextsView& targets,
                               size_t target, double cutoff, const ScoreField& score_field) const {
    double may_lose = 1 - cutoff + slack;
    double sum = 0;
    for (size_t field = 0; field < weights.size(); ++field) {
      const size_t a = query * weights.size() + field;
      const size_t b = target * weights.size() + field;
      const double field_cutoff = std::max(1 - may_lose / weights[field].share, 0.0);
      const double score =
          queries.is_null(a) || targets.is_null(b) ? 0 : score_field(a, targets[b], field_cutoff);
      may_lose -= weights[field].share * (1 - score);
      if (score == search::kRejected || may_lose <= 0) return search::kRejected;
      sum += weights[field].value * score;
    }
    return sum / total_weight;
  }
};

}  // namespace pgk::record

// The score of two records: the weighted mean of their fields' scores.
#pragma once

#include <cfloat>

#include "measures/jaro_winkler/score.h"
#include "search/batch.h"

namespace pgk::record {

enum class Kind : uint64_t { kJaroWinkler, kJaro, kEdit, kTrigram };

// How one field is scored. Equality is an edit similarity with a floor of 1.
struct FieldRule {
  Kind kind = Kind::kJaroWinkler;
  double weight = 1;
  double floor = 0;  // a lower score counts as 0

  bool is_jaro() const { return kind == Kind::kJaroWinkler || kind == Kind::kJaro; }
};

// What score_field gives for a field that is NULL on either side.
constexpr double kMissing = std::numeric_limits<double>::infinity();

struct Rules {
  Rules() = default;
  explicit Rules(std::span<const FieldRule> fields, double missing = 0,
                 jaro_winkler::Scoring scoring = {})
      : fields(fields), missing(missing), scoring(scoring) {
    for (const FieldRule& field : fields) total_weight += field.weight;
  }

  void serialize(auto&& visit) { visit(fields, missing, scoring, total_weight); }

  PGK_HOST_DEVICE jaro_winkler::Scoring scoring_of(Kind kind) const {
    return kind == Kind::kJaro ? jaro_winkler::Scoring{0, scoring.textbook} : scoring;
  }

  // More than rounding can add to a score. Products with tiny weights round by an absolute amount,
  // and not a relative one.
  PGK_HOST_DEVICE double slack() const {
    return static_cast<double>(fields.size()) * (1e-12 + DBL_MIN / std::min(total_weight, 1.0));
  }

  PGK_HOST_DEVICE double counted(const FieldRule& field, double found) const {
    const double floored = found < field.floor ? 0 : found;
    return found == kMissing ? missing : floored;
  }

  // Or kRejected if it is surely below `cutoff`. score_field(i, cutoff) does the same for a field.
  template <class ScoreField>
  PGK_HOST_DEVICE double score(double cutoff, const ScoreField& score_field) const {
    double may_lose = 1 - cutoff + slack();
    double sum = 0;
    for (size_t i = 0; i < fields.size(); ++i) {
      const FieldRule field = fields[i];
      const double share = field.weight / total_weight;
      const double found = score_field(i, std::max(1 - may_lose / share, field.floor));
      // A rejected field counts as 0 too. Unless that was for its floor, it loses too much.
      const double score = counted(field, found);
      may_lose -= share * (1 - score);
      if (may_lose <= 0) return search::kRejected;
      sum += field.weight * score;
    }
    return sum / total_weight;
  }

  std::span<const FieldRule> fields;
  double missing = 0;             // the score of a NULL field
  jaro_winkler::Scoring scoring;  // of the Jaro-Winkler fields
  double total_weight = 0;
};

}  // namespace pgk::record

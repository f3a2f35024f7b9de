// One query against some lists of one field, for both devices.
#pragma once

#include "measures/record/lists/losses.h"

namespace pgk::record::lists {

// One of the targets' values, and the loss of its score with one of the queries'.
struct Close {
  uint32_t value;
  Loss loss;
};

using Depths = std::array<uint8_t, kListedFields>;

// How far a query has come. A target that it has not met loses at least so much in each field.
struct Progress {
  Depths depths;
  std::array<Loss, kListedFields> losses;
};

struct Step {
  uint32_t query;
  uint32_t field;
  Range close;    // the closest first
  Range targets;  // the query's own
  double cutoff;
  int spare;  // of the allowed loss, after those of the progress
  Progress before;
};

// All that steps read.
struct Lists {
  struct Field {
    const uint32_t* starts;
    const uint32_t* targets;
    const Close* close;
  };

  Rules rules;
  TextsView queries;
  TextsView targets;
  std::span<const FieldLosses> losses;
  std::array<Field, kListedFields> fields;
  std::array<uint8_t, kListedFields> filter_order;  // the fields that rule out most come first

  // What a target with that value may still lose in other fields.
  PGK_HOST_DEVICE static int spare_after(const Step& step, Close close) {
    return step.spare - std::max(close.loss - step.before.losses[step.field], 0);
  }

  // The part of a value's list that is the query's to look at.
  PGK_HOST_DEVICE Range list_of(const Step& step, uint32_t value) const {
    const Field& field = fields[step.field];
    const Range all{field.starts[value], field.starts[value + 1]};
    const auto first_from = [&](uint32_t target) {
      Range rest = all;
      if (field.targets[rest.begin] >= target) return rest.begin;
      if (field.targets[rest.end - 1] < target) return rest.end;
      while (!rest.empty()) {
        const uint32_t middle = rest.begin + rest.size() / 2;
        rest = field.targets[middle] < target ? Range{middle + 1, rest.end}
                                              : Range{rest.begin, middle};
      }
      return rest.begin;
    };
    return {first_from(step.targets.begin), first_from(step.targets.end)};
  }

  PGK_HOST_DEVICE const Sketch& sketch(const TextsView& records, size_t record,
                                       size_t field) const {
    return records.summaries<Sketch>()[record * records.field_count + field];
  }

  // Whether sketches of the field could show a further loss.
  PGK_HOST_DEVICE bool is_telling(const Step& step, size_t field) const {
    return field != step.field && step.before.losses[field] < losses[field].most() &&
           !sketch(queries, step.query, field).is_null();
  }

  // The pair's score; or kRejected if it is surely below the cutoff, or an earlier step has met it.
  // score_field(formula, the query's field, the target's symbols, cutoff) scores a field.
  template <class ScoreField>
  PGK_HOST_DEVICE double score(const Step& step, uint32_t target,
                               const ScoreField& score_field) const {
    bool is_met = false;
    const double score = rules.score(
        queries, step.query, targets, target, step.cutoff,
        [&](size_t field, size_t own, Symbols other, double least) {
          if (is_met) return +search::kRejected;
          const double found = score_field(rules.fields[field].formula, own, other, least);
          const size_t depth =
              field < losses.size() && field != step.field ? step.before.depths[field] : 0;
          is_met = depth > 0 && (found >= losses[field].least_scores[depth - 1] ||
                                 are_equal(queries[own], other));
          return found;
        });
    return is_met ? search::kRejected : score;
  }

  PGK_HOST_DEVICE static bool are_equal(Symbols a, Symbols b) {
    if (a.size() != b.size()) return false;
    size_t same = 0;
    while (same < a.size() && a[same] == b[same]) ++same;
    return same == a.size();
  }
};

}  // namespace pgk::record::lists

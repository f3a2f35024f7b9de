// The score of two records: a sum of what their fields gain, each by a function of its own score
// that never falls. A weighted mean is one such sum, and a learnt model another.
//
// A model also knows that common values prove less, and that some fields identify. Both can only
// lower a score, so a bound may leave them out.
#pragma once

#include <cfloat>

#include "measures/text_measures.h"

namespace pgk::record {

// From a field's score of `from`, up to the next piece.
struct Piece {
  double from = 0;
  double slope = 1;
  double base = 0;

  PGK_HOST_DEVICE double gain(double score) const { return base + slope * score; }
};

struct FieldRule {
  measures::Formula formula;
  Range pieces = {};
  double lowest = 0;   // its gain below the first piece
  double if_null = 0;  // on either side
  double highest = 0;  // of all its gains; Rules::sum fills it in
  // From this score on, which is within its pieces, it identifies a pair.
  double identifies_from = search::kSatisfied;
};

// What a learnt model adds to a sum of gains.
struct Extras {
  double prior = 0;
  double if_unidentified = 0;  // not positive
  // If positive, each record has one more field. Its ith byte is the most that field i can gain, in
  // these units; or kNoCeiling.
  double ceiling_unit = 0;

  void serialize(auto&& visit) { visit(prior, if_unidentified, ceiling_unit); }
  bool operator==(const Extras&) const = default;
};

constexpr uint8_t kNoCeiling = 127;

// As a field's score: it is NULL on either side.
constexpr double kMissing = std::numeric_limits<double>::infinity();

struct Rules {
  // The score is the sum of the gains, divided by `divisor`. Both keep the arrays.
  static Rules sum(std::span<FieldRule> fields, std::span<const Piece> pieces, double divisor = 1,
                   Extras extras = {});
  // Each field has one piece, which begins at its floor and whose slope is its weight. A NULL field
  // scores `missing`.
  static Rules mean(std::span<FieldRule> fields, std::span<const Piece> pieces, double missing = 0);

  void serialize(auto&& visit) { visit(fields, pieces, divisor, extras, lowest, highest, slack); }
  void validate() const;

  PGK_HOST_DEVICE bool has_ceilings() const { return extras.ceiling_unit > 0; }
  // Of a record.
  size_t field_count() const { return fields.size() + (has_ceilings() ? 1 : 0); }
  PGK_HOST_DEVICE Symbols ceilings_of(const TextsView& records, size_t record) const {
    return has_ceilings() ? records[record * records.field_count + fields.size()] : Symbols();
  }
  // Of a field that is not NULL. `ceilings` are bytes or symbols.
  template <class Ceilings>
  PGK_HOST_DEVICE double ceiling(const Ceilings& ceilings, size_t field) const {
    if (field >= ceilings.size() || ceilings[field] >= kNoCeiling) return search::kSatisfied;
    return ceilings[field] * extras.ceiling_unit;
  }

  // Of a field's score, which may be kMissing or kRejected.
  PGK_HOST_DEVICE double gain(const FieldRule& field, double score) const {
    if (score == kMissing) return field.if_null;
    for (uint32_t piece = field.pieces.end; piece-- > field.pieces.begin;) {
      if (score >= pieces[piece].from) return pieces[piece].gain(score);
    }
    return field.lowest;
  }

  // A lower score gains less than `wanted`, or no more than any other.
  PGK_HOST_DEVICE double least_score(const FieldRule& field, double wanted) const {
    uint32_t at = field.pieces.begin;
    while (at + 1 < field.pieces.end && pieces[at].gain(pieces[at + 1].from) < wanted) ++at;
    const Piece piece = pieces[at];
    if (piece.gain(piece.from) >= wanted || piece.slope == 0) return piece.from;
    return std::min((wanted - piece.base) / piece.slope, 1.0);
  }

  // How much the gains may fall short of their highest, in all.
  PGK_HOST_DEVICE double allowance(double cutoff) const {
    return highest - cutoff * divisor + slack;
  }

  // Or kRejected if it is surely below `cutoff`. score_field(i, cutoff) does the same for a field.
  template <class ScoreField, class Ceilings = Symbols>
  PGK_HOST_DEVICE double score(double cutoff, const ScoreField& score_field,
                               const Ceilings& of_a = {}, const Ceilings& of_b = {}) const {
    double may_lose = allowance(cutoff);
    double sum = extras.prior;
    bool is_identified = false;
    for (size_t i = 0; i < fields.size(); ++i) {
      const FieldRule& field = fields[i];
      // A rejected field gets its lowest gain. Unless that is its true one, it loses too much.
      const double found = score_field(i, least_score(field, field.highest - may_lose));
      double gained = gain(field, found);
      if (has_ceilings() && found != kMissing)
        gained = std::min({gained, ceiling(of_a, i), ceiling(of_b, i)});
      is_identified |= found != kMissing && found >= field.identifies_from;
      may_lose -= field.highest - gained;
      if (may_lose <= 0) return search::kRejected;
      sum += gained;
    }
    return (is_identified ? sum : sum + extras.if_unidentified) / divisor;
  }

  // The same for two prepared records. score_field(i, the place of the query's field, the target's
  // symbols, cutoff) scores a field that neither lacks.
  template <class ScoreField>
  PGK_HOST_DEVICE double score(const TextsView& queries, size_t query, const TextsView& targets,
                               size_t target, double cutoff, const ScoreField& score_field) const {
    return score(
        cutoff,
        [&](size_t field, double least) {
          const size_t a = query * queries.field_count + field;
          const size_t b = target * queries.field_count + field;
          if (queries.is_null(a) || targets.is_null(b)) return +kMissing;
          return score_field(field, a, targets[b], least);
        },
        ceilings_of(queries, query), ceilings_of(targets, target));
  }

  std::span<const FieldRule> fields;
  std::span<const Piece> pieces;
  double divisor = 1;
  Extras extras = {};
  // Of the sum of the gains and the extras.
  double lowest = 0;
  double highest = 0;
  double slack = 0;  // more than rounding can add
};

}  // namespace pgk::record

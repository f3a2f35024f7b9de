// The score of two records: a sum of what their fields gain, each by a function of its own score
// that never falls. A weighted mean is one such sum.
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
};

// As a field's score: it is NULL on either side.
constexpr double kMissing = std::numeric_limits<double>::infinity();

struct Rules {
  // The score is the sum of the gains, divided by `divisor`. Both keep the arrays.
  static Rules sum(std::span<FieldRule> fields, std::span<const Piece> pieces, double divisor = 1);
  // Each field has one piece, which begins at its floor and whose slope is its weight. A NULL field
  // scores `missing`.
  static Rules mean(std::span<FieldRule> fields, std::span<const Piece> pieces, double missing = 0);

  void serialize(auto&& visit) { visit(fields, pieces, divisor, lowest, highest, slack); }
  void validate() const;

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
  template <class ScoreField>
  PGK_HOST_DEVICE double score(double cutoff, const ScoreField& score_field) const {
    double may_lose = allowance(cutoff);
    double sum = 0;
    for (size_t i = 0; i < fields.size(); ++i) {
      const FieldRule& field = fields[i];
      // A rejected field gets its lowest gain. Unless that is its true one, it loses too much.
      const double gained =
          gain(field, score_field(i, least_score(field, field.highest - may_lose)));
      may_lose -= field.highest - gained;
      if (may_lose <= 0) return search::kRejected;
      sum += gained;
    }
    return sum / divisor;
  }

  std::span<const FieldRule> fields;
  std::span<const Piece> pieces;
  double divisor = 1;
  // Of the sum of the gains.
  double lowest = 0;
  double highest = 0;
  double slack = 0;  // more than rounding can add
};

}  // namespace pgk::record

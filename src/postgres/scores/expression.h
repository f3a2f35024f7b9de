// A score as a query writes it, for the join and the index alike.
//
// What SQL computes is not what a search bounds. A search knows only a term: a measure of two
// texts. The query's own expression shows that score as a distance, a real or a boolean, and
// decides every condition. So a search is asked for the least score that the expression lets
// through.
#pragma once

#include <array>
#include <numeric>

#include "postgres/scores/functions.h"

namespace pgk::postgres {

struct Term {
  int function;  // the number of one that has its measure, and takes its options
  std::array<Node*, 2> texts;
  List* options;

  const MeasureReader& measure() const { return score_function(function).measure; }
  // For estimates, and for no encoding. A record's options count where they are constants.
  measures::Comparison expected_comparison() const;
  // Whether the text at this position may be a search's query, and the other its target.
  bool may_ask_by(int position) const;
  // Whether they have the same score for every row.
  bool is_like(const Term& other) const;
};

struct ScoreExpression {
  Expr* sql;
  Oid oid;  // of the function that it calls
  Term term;

  const ScoreFunction& function() const { return score_function(term.function); }
};

std::optional<ScoreExpression> as_score(Node* node);

// The least score that is_enough(score), if any is. The test must hold from some score up.
std::optional<double> least_score(const search::Traits& traits,
                                  const std::predicate<double> auto& is_enough) {
  // Numbers the doubles in order.
  const auto ordinal = [](double value) {
    const auto magnitude = std::bit_cast<int64_t>(std::abs(value));
    return value < 0 ? -magnitude : magnitude;
  };
  const auto with_ordinal = [](int64_t number) {
    const auto magnitude = std::bit_cast<double>(std::abs(number));
    return number < 0 ? -magnitude : magnitude;
  };
  if (is_enough(traits.lowest_score)) return traits.lowest_score;
  if (!is_enough(traits.highest_score)) return std::nullopt;
  int64_t too_low = ordinal(traits.lowest_score);
  int64_t enough = ordinal(traits.highest_score);
  while (too_low + 1 < enough) {
    const int64_t middle = std::midpoint(too_low, enough);
    (is_enough(with_ordinal(middle)) ? enough : too_low) = middle;
  }
  return with_ordinal(enough);
}

}  // namespace pgk::postgres

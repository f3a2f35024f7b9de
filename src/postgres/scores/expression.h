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
#include "postgres/support/nodes.h"

namespace pgk::postgres {

struct Term {
  int function;  // the number of one that has its measure, and takes its options
  std::array<Node*, 2> texts;
  List* options;
  bool is_mirrored = false;  // whether the needle of a word similarity is the second text

  const MeasureReader& measure() const {
    const MeasureReader& own = score_function(function).measure;
    return is_mirrored ? *own.mirrored : own;
  }
  // Whether a join's search gives only a score that the function's cannot exceed.
  bool is_only_bounded() const { return measure().stretch.has_value(); }
  // For estimates, and for no encoding. A record's options count where they are constants.
  measures::Comparison expected_comparison() const;
  // Whether the text at this position may be a search's query, and the other its target.
  bool may_ask_by(int position) const;
  // Whether a text is an array that stands for any of its elements. No SQL has such a call.
  bool reads_elements(int position) const {
    return !measure().takes_records() && exprType(texts[position]) == TEXTARRAYOID;
  }
  bool reads_elements() const { return reads_elements(0) || reads_elements(1); }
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

// Whether test(call) holds for a call of a score function anywhere in the expression.
template <class Test>
bool has_score(void* expression, const Test& test) {
  return contains(expression, [&](Node* node) {
    const std::optional<ScoreExpression> score = as_score(node);
    return score && test(*score);
  });
}

inline bool has_score(void* expression) {
  return has_score(expression, [](const ScoreExpression& /*score*/) { return true; });
}

// These two number the doubles in order.
inline int64_t ordinal_of(double value) {
  const auto magnitude = std::bit_cast<int64_t>(std::abs(value));
  return value < 0 ? -magnitude : magnitude;
}

inline double with_ordinal(int64_t number) {
  const auto magnitude = std::bit_cast<double>(std::abs(number));
  return number < 0 ? -magnitude : magnitude;
}

// The least score that is_enough(score), if any is. The test must hold from some score up.
std::optional<double> least_score(const search::Traits& traits,
                                  const std::predicate<double> auto& is_enough) {
  if (is_enough(traits.lowest_score)) return traits.lowest_score;
  if (!is_enough(traits.highest_score)) return std::nullopt;
  int64_t too_low = ordinal_of(traits.lowest_score);
  int64_t enough = ordinal_of(traits.highest_score);
  while (too_low + 1 < enough) {
    const int64_t middle = std::midpoint(too_low, enough);
    (is_enough(with_ordinal(middle)) ? enough : too_low) = middle;
  }
  return with_ordinal(enough);
}

}  // namespace pgk::postgres

// Recognises the conditions that a search can use, and gives each condition its place in the plan.
#pragma once

#include "postgres/join/planner/candidate.h"
#include "postgres/scores/cutoffs.h"
#include "postgres/support/nodes.h"

namespace pgk::postgres::join {

// Tells a join's inner side from its outer side, which is everything else.
class Sides {
 public:
  Sides(PlannerInfo* root, Relids inner) : root_(root), inner_(inner) {}

  // None if it reads both sides or neither, or is volatile.
  std::optional<SideIndex> of(Node* expression) const;
  // Which of the two is of the outer side, if the other is of the inner.
  std::optional<int> outer_position(const std::array<Node*, 2>& operands) const;
  bool can_search_by(const ScoreExpression& score) const;

 private:
  PlannerInfo* root_;
  Relids inner_;
};

// Only for a score that the sides can be searched by.
Candidate make_candidate(const Sides& sides, const ScoreExpression& score, List* conditions);

// Gives the calls in an expression that show the candidate's score their places in the scan tuple,
// where that cannot slow the join.
void add_score_columns(Candidate& candidate, void* expression);

// If the clause is a cutoff on the candidate's score, adds that to the plan and returns it.
std::optional<Cutoff> add_cutoff(Candidate& candidate, Node* clause);

// Whether test(call) holds for a call of a score function anywhere in the expression.
template <class Test>
bool has_score(void* expression, const Test& test) {
  return contains(expression, [&](Node* node) {
    const std::optional<ScoreExpression> score = as_score(node);
    return score && test(*score);
  });
}

}  // namespace pgk::postgres::join

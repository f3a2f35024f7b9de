// Recognises the conditions that a search can use, and gives each condition its place in the plan.
#pragma once

#include "postgres/join/planner/candidate.h"

namespace pgk::postgres::join {

// Has one value for all rows of a run, as a constant or a parameter has.
bool is_fixed(Node* expression);

// `score >= bound` or `score > bound`, either way round, with a fixed bound.
struct Cutoff {
  OpExpr* clause;
  ScoreCall score;
  int score_position;

  Node* bound() const { return static_cast<Node*>(list_nth(clause->args, 1 - score_position)); }
};

std::optional<Cutoff> as_cutoff(Node* clause);

// Tells a join's inner side from its outer side, which is everything else.
class Sides {
 public:
  Sides(PlannerInfo* root, Relids inner) : root_(root), inner_(inner) {}

  // None if it reads both sides or neither, or is volatile.
  std::optional<SideIndex> of(Node* expression) const;
  // Which of the first two is of the outer side, if the other is of the inner.
  std::optional<int> outer_position(List* arguments) const;
  bool can_search_by(const ScoreCall& score) const;

 private:
  PlannerInfo* root_;
  Relids inner_;
};

// Only for a score that the sides can be searched by.
Candidate make_candidate(const Sides& sides, const ScoreCall& score, List* conditions);

// Adds the clause to the plan's cutoffs, if it is one on the candidate's score.
bool add_cutoff(Candidate& candidate, Node* clause);

}  // namespace pgk::postgres::join

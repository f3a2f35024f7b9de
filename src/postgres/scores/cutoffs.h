// Conditions that hold from some score up, and how many rows they let through.
#pragma once

#include "postgres/scores/expression.h"

namespace pgk::postgres {

constexpr Oid kFloatFamily = 1970;  // float_ops, which has no macro

// Has one value for all rows of a run, as a constant or a parameter has.
bool is_fixed(Node* expression);

// Whether an operator orders numbers by their rising values, or by their falling ones.
std::optional<bool> is_ascending(Oid comparison);

// `score >= bound` or `distance <= bound`, strict or not and either way round, with a fixed bound.
// Or one of pg_trgm's operators such as `%`, which have none.
struct Cutoff {
  Node* clause;
  ScoreExpression score;
  Node* bound;
  bool is_weaker = false;  // than the equality that it was made from
};

std::optional<Cutoff> as_cutoff(Node* clause);

// The least score that reaches it, as far as the planner can tell.
double expected_least_score(PlannerInfo* root, const Cutoff& cutoff);
// The share of all pairs that reach it.
double selectivity_of(PlannerInfo* root, const Cutoff& cutoff);
// The same for any condition, from the share of unrelated pairs that meet it.
double with_counterparts(PlannerInfo* root, Node* condition, double by_chance);

// Of the largest of these relations, and at least 1.
double most_rows_of(const PlannerInfo* root, const Bitmapset* relations);

// Of a numeric expression, or `usual` if the planner cannot know it.
double expected_value(PlannerInfo* root, Node* expression, double usual);

}  // namespace pgk::postgres

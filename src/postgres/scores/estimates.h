// How many rows a cutoff lets through, as far as the planner can tell.
#pragma once

#include "postgres/scores/cutoffs.h"

namespace pgk::postgres {

// The least score that reaches it.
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

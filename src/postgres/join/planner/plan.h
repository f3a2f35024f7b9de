// The plan that is made of a Fuzzy Join's path if it wins.
#pragma once

#include "postgres/join/planner/candidate.h"

namespace pgk::postgres::join {

struct FuzzyJoinPath {
  CustomPath custom;
  Candidate candidate;
  List* target;  // the join's own columns, before any projection is moved into the path
};

Plan* make_plan(PlannerInfo* root, RelOptInfo* join, CustomPath* custom, List* target_list,
                List* conditions, List* children);

// Of a plan without branches: to go on after a row has failed.
bool needs_subtransactions(JoinPlan plan);

}  // namespace pgk::postgres::join

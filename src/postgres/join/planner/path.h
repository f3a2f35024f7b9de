// The Fuzzy Join as a path, and the plan that is made of it if it wins.
#pragma once

#include "postgres/join/planner/candidate.h"

namespace pgk::postgres::join {

// Without its costs.
CustomPath* make_path(RelOptInfo* join, Path* outer, const Candidate& candidate);

// Of a plan without branches: to go on after a row has failed.
bool needs_subtransactions(JoinPlan plan);

// For a LIMIT.
Node* make_count(int64 count);

}  // namespace pgk::postgres::join

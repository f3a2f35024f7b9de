// The Fuzzy Join as a path, and the plan that is made of it if it wins.
#pragma once

#include "postgres/join/planner/candidate.h"

namespace pgk::postgres::join {

// Without its costs.
CustomPath* make_path(RelOptInfo* join, Path* outer, const Candidate& candidate);

// In that order, and with no column added for it. With a `limit`, only its first so many rows.
Path* sorted_path(PlannerInfo* root, RelOptInfo* relation, Path* path, List* order, int64 limit);

// For a LIMIT.
Node* make_count(int64 count);

}  // namespace pgk::postgres::join

// The Fuzzy Join as a path.
#pragma once

#include "postgres/join/planner/candidate.h"

namespace pgk::postgres::join {

// Without its costs.
CustomPath* make_path(RelOptInfo* join, Path* outer, const Candidate& candidate);

}  // namespace pgk::postgres::join

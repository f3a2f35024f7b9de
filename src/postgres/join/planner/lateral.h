// Recognises LATERAL (SELECT … ORDER BY score DESC LIMIT k).
#pragma once

#include "postgres/join/planner/candidate.h"

namespace pgk::postgres::join {

// Null if the subquery is of another form. The candidate lacks what the join itself adds.
Candidate* recognise_lateral(PlannerInfo* root, RelOptInfo* relation, Query* subquery);

}  // namespace pgk::postgres::join

// Says, at DEBUG1, why a query that scores pairs is left to PostgreSQL.
#pragma once

#include "postgres/support/server.h"

namespace pgk::postgres::join {

// If `about`, an expression or a query, calls a score function.
void leave_alone(void* about, const char* since);

// For what can be told before any join is formed.
void explain_unplanned_scores(PlannerInfo* root, RelOptInfo* relation);
// Of the query's last join.
void explain_unplanned_order(PlannerInfo* root, const RelOptInfo* join);

}  // namespace pgk::postgres::join

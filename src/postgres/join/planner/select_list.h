// Subqueries in a select list or in UPDATE … SET that give a row's best match.
//
// PostgreSQL has planned such a subquery, to run for each row, before the library may even be
// loaded. Its first form is kept while that happens. Once the outer query's rows have paths, the
// node goes on top of those, as for a LATERAL subquery, and its output takes the subquery's place.
#pragma once

#include "postgres/support/server.h"

namespace pgk::postgres::join {

// While any subquery is being planned.
void keep_select_list(const PlannerInfo* subquery);

// The relation has all of the query's tables, and all of its paths.
void join_select_list(PlannerInfo* root, RelOptInfo* relation);

}  // namespace pgk::postgres::join

// Plans a Fuzzy Race wherever a scan of the index might lose to PostgreSQL's own.
#pragma once

#include "postgres/scores/expression.h"
#include "postgres/support/server.h"

namespace pgk::postgres::fuzzy {

// Copies of the paths that could be rivals, since adding a path may free others.
List* possible_rivals(const RelOptInfo* relation);

// The path itself if it needs no rival, or has none. `order` is null if it is in no order.
// `cutoff` is the function that its key bounds, if it has one.
Path* with_rival(PlannerInfo* root, IndexPath* path, const ScoreExpression* order, Oid cutoff,
                 List* rivals);

}  // namespace pgk::postgres::fuzzy

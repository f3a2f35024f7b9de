// PostgreSQL's own plan for a join, as a third child with which the node can join any of its rows.
#pragma once

#include "postgres/join/planner/pairing.h"

namespace pgk::postgres::join {

// A condition is narrow if it leaves less of the pairs: not one inequality, but two.
constexpr double kNarrow = 0.2;

// What PostgreSQL could run for each outer row: a LATERAL subquery, or scans of indexes. None if
// they cannot stand in one plan with the node.
List* find_probes(const Pairing& pairing);

// Whether an index serves a narrow condition of the join, such as a window in time, on a table that
// one side has already joined to others. Only another order of the joins can use that index.
bool buries_an_index(const Pairing& pairing);

// Whether a LATERAL subquery surely reads all of its table each time.
bool scans_everything(const Path* probe);

// Its outer rows are those of `outer`, which the node hands to it.
Path* make_nested_loop(const Pairing& pairing, const Path* outer, Path* inner);
// The same for a subquery of the select list, whose value is its last column.
Path* make_subquery_loop(const Path* outer, SubPlan* subquery);

}  // namespace pgk::postgres::join

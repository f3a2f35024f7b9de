// PostgreSQL's own plan for a join, as a third child with which the node can join any of its rows.
#pragma once

#include "postgres/join/planner/pairing.h"

namespace pgk::postgres::join {

// What PostgreSQL would run for each outer row: a LATERAL subquery, or a scan of an index. Null if
// there is none, or if it cannot stand in one plan with the node.
Path* find_probe(const Pairing& pairing);

// Whether a LATERAL subquery surely reads all of its table each time.
bool scans_everything(const Path* probe);

// Its outer rows are those of `outer`, which the node hands to it.
Path* make_nested_loop(const Pairing& pairing, const Path* outer, Path* inner);

}  // namespace pgk::postgres::join

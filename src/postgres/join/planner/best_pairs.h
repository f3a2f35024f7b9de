// Where a query keeps only the best pairs of its join: by DISTINCT ON, row_number() or rank(),
// max() or min(), or a LIMIT. The node can then drop the others, and the query's own operator still
// picks from what is left.
#pragma once

#include "postgres/join/planner/pairing.h"

namespace pgk::postgres::join {

// None unless this is the query's last join, and the best are those of groups of its outer rows.
std::optional<Candidate> recognise_best_pairs(const Pairing& pairing, List* conditions);

// A call of max() or min(): its argument, and the order whose first row has its value.
struct Extreme {
  Node* key;
  bool is_greatest;
  SortGroupClause* order;
};
std::optional<Extreme> extreme_of(const Aggref& call);

}  // namespace pgk::postgres::join

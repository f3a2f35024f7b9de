// What a transition function can learn about the aggregate call that it serves.
#pragma once

#include "postgres/support/border.h"

namespace pgk::postgres {

// Of the aggregate's first two arguments; PostgreSQL passes only one for all. Ask once for each
// call site, at its first transition.
using Collations = std::pair<Oid, Oid>;
Collations argument_collations(FunctionCallInfo fcinfo);

// The planner's estimate if all groups' states are held at once, in a hash table; else 0.
double rows_in_hashed_group(FunctionCallInfo fcinfo);

}  // namespace pgk::postgres

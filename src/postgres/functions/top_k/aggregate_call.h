// What a transition function can learn about the aggregate call that it serves.
#pragma once

#include "postgres/support/border.h"

namespace pgk::postgres {

// Of the aggregate's argument, counted from 0. PostgreSQL passes only one for all arguments.
Oid argument_collation(FunctionCallInfo fcinfo, int argument);

// The planner's estimate if all groups' states are held at once, in a hash table; else 0.
double rows_in_hashed_group(FunctionCallInfo fcinfo);

}  // namespace pgk::postgres

// What EXPLAIN shows of a Fuzzy Join.
#pragma once

#include "postgres/join/executor/join.h"

namespace pgk::postgres::join {

void explain_join(const Join& join, PlanState* node, List* ancestors, ExplainState* output);

}  // namespace pgk::postgres::join

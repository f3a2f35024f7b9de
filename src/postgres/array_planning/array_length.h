// How long the planner may expect an array to be.
#pragma once

#include "postgres/support/border.h"

namespace pgk::postgres {

// The length of the first dimension. `root` may be null.
double expected_length(PlannerInfo* root, Node* array);

}  // namespace pgk::postgres

// Evaluates what a nested loop might never come to, and so must not raise an error yet.
#pragma once

#include "postgres/scores/failures.h"
#include "postgres/support/border.h"

namespace pgk::postgres::join {

// False if it has failed on the values that it was given.
bool succeeds(Guard guard, Callback<> evaluate);

// A parameter's subquery runs when it is first read, which must not be inside succeeds().
Bitmapset* parameters_in(List* expressions);

}  // namespace pgk::postgres::join

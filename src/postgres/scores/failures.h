// Which expressions can fail on a row's values, and what it takes to go on after that.
#pragma once

#include "postgres/support/server.h"

namespace pgk::postgres {

enum class Guard { kNone, kCatch, kSubtransaction };

// Its subqueries are not looked into. `least` is for where even a part that reads no row, or a
// comparison, must not fail.
Guard guard_for(void* expression, Guard least = Guard::kNone);
inline bool can_fail(void* expression) { return guard_for(expression) != Guard::kNone; }

}  // namespace pgk::postgres

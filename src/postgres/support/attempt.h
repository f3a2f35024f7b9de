// Goes on after an error of PostgreSQL's. Both are for PostgreSQL's side, and return the error, or
// null.
#pragma once

#include "postgres/support/border.h"

namespace pgk::postgres {

// Nothing is undone, so the work may hold no pin or lock where it can fail. It is for where a
// subtransaction is too slow, or is not allowed, as in VACUUM. A cancel is an error too.
ErrorData* attempt(Callback<> work);

ErrorData* attempt_in_subtransaction(Callback<> work);

}  // namespace pgk::postgres

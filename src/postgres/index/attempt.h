// Goes on after an error of PostgreSQL's, without a subtransaction, which VACUUM cannot have.
#pragma once

#include "postgres/support/border.h"

namespace pgk::postgres::fuzzy {

// From PostgreSQL: returns the error, or null. Nothing is undone, so the work may hold no pin or
// lock where it can fail, and may not check for a cancel.
ErrorData* attempt(Callback<> work);

}  // namespace pgk::postgres::fuzzy

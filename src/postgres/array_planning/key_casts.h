// Groups and blocks are declared as text[], to which PostgreSQL silently casts citext[]. That would
// split keys that GROUP BY holds equal.
#pragma once

#include <initializer_list>

#include "postgres/support/border.h"

namespace pgk::postgres {

struct KeyArgument {
  int position;
  const char* name;
};

// Fails if a call of the function in the query that is being planned passes one of these arguments
// through an implicit cast that changes its equality.
void refuse_key_casts(const SupportRequestSimplify& request,
                      std::initializer_list<KeyArgument> keys);

}  // namespace pgk::postgres

// Gives the free pages at an index's end back to the file system.
#pragma once

#include "postgres/support/server.h"

namespace pgk::postgres::fuzzy {

// From PostgreSQL, in VACUUM. It is done as the transaction commits, and only if the index can be
// had alone without making anyone wait, as when VACUUM shortens a table.
void shrink_at_commit(Relation relation);

}  // namespace pgk::postgres::fuzzy

// The index's files on a disk that may be full. For use from PostgreSQL.
#pragma once

#include "postgres/support/server.h"

namespace pgk::postgres::fuzzy {

// Adds a page of zeros, or returns why it could not.
ErrorData* extend(Relation relation, ForkNumber fork, BlockNumber& block);

// Makes the free space map long enough for that block, so that it need not grow by itself, which
// would fail on a full disk. Returns whether it could.
bool extend_map_to(Relation relation, BlockNumber block);

// On the index's file system; infinite if that cannot be known.
double available_bytes(Relation relation);

}  // namespace pgk::postgres::fuzzy

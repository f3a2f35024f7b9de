// A statement that changes a table with partitions or children carries each row's identity in
// columns of a made-up relation, ROWID_VAR. PostgreSQL allows none of them in a scan tuple. So the
// node has stand-ins for them, under an Append, which takes its child's columns by position. The
// finished plan drops an Append of one child.
#pragma once

#include "postgres/support/server.h"

namespace pgk::postgres::join {

// The path itself, unless it returns such columns; then an Append of it.
Path* with_row_identities(PlannerInfo* root, Path* path);

// Puts the stand-ins into the scan tuple and the target list.
void hide_row_identities(PlannerInfo* root, CustomScan& scan);

}  // namespace pgk::postgres::join

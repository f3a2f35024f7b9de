// The Fuzzy Join as a node of PostgreSQL's executor.
#pragma once

#include "postgres/support/server.h"

namespace pgk::postgres::join {

extern const CustomScanMethods kScanMethods;

}  // namespace pgk::postgres::join

// The plan node Fuzzy Race: runs a scan of the index by turns with its rival, the scan that
// PostgreSQL would have made without it, and takes its rows from whichever has them first.
#pragma once

#include "postgres/support/server.h"

namespace pgk::postgres::fuzzy {

constexpr const char* kRaceName = "Fuzzy Race";

// The plan's children are the index's scan, with no output, and the rival, whose output is the
// order's key if there is an order, and any tie-breakers. Its private list has a list of these
// integers, and the tie-breakers' SortGroupClauses.
enum RaceSetting {
  kOrderFunction,  // its number among the score functions, or kNoOrder
  kAreNullsFirst,
  kHeadStartMicroseconds,
  kTableRows,
  kRowsPassing,  // the filter, by the planner's estimate
  kDoesRivalReadAll,
  kLimit,  // if there are tie-breakers
};
constexpr int kNoOrder = -1;

extern const CustomScanMethods kRaceMethods;

}  // namespace pgk::postgres::fuzzy

// Lets the plan node above a scan of the index limit its time.
#pragma once

#include <chrono>

#include "index/format.h"
#include "postgres/support/server.h"

namespace pgk::postgres::fuzzy {

using Clock = std::chrono::steady_clock;

// When its turn is over the scan says that it has no more rows, but goes on if it is asked again.
struct Turn {
  Clock::time_point end;
  bool is_over;
  uint64_t rows;        // that it has returned in this turn
  index::Row last_row;  // as the index has it; the table may have a newer version elsewhere
};

// A scan's keys are all that the executor hands on. Nobody calls a function through them, so the
// place for a function's own data is free.
inline void set_turn(IndexScanState* scan, Turn* turn) {
  (scan->iss_NumOrderByKeys > 0 ? scan->iss_OrderByKeys : scan->iss_ScanKeys)->sk_func.fn_extra =
      turn;
}

// Null if its time is not limited.
inline Turn* turn_of(IndexScanDesc scan) {
  const ScanKeyData* const key = scan->numberOfOrderBys > 0 ? scan->orderByData : scan->keyData;
  return key == nullptr ? nullptr : static_cast<Turn*>(key->sk_func.fn_extra);
}

}  // namespace pgk::postgres::fuzzy

#include "postgres/index/attempt.h"

namespace pgk::postgres::fuzzy {

ErrorData* attempt(Callback<> work) {
  MemoryContext context = CurrentMemoryContext;
  const uint32 holdoffs = InterruptHoldoffCount;  // an error resets it
  ErrorData* volatile error = nullptr;
  PG_TRY();
  { work(); }
  PG_CATCH();
  {
    MemoryContextSwitchTo(context);
    error = CopyErrorData();
    FlushErrorState();
    InterruptHoldoffCount = holdoffs;
  }
  PG_END_TRY();
  return error;
}

}  // namespace pgk::postgres::fuzzy

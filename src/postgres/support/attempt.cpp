#include "postgres/support/attempt.h"

namespace pgk::postgres {

ErrorData* attempt(Callback<> work) {
  MemoryContext context = CurrentMemoryContext;
  const uint32 holdoffs = InterruptHoldoffCount;  // an error resets it
  ErrorData* volatile error = nullptr;
  PG_TRY();
  { call_cpp(work); }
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

ErrorData* attempt_in_subtransaction(Callback<> work) {
  MemoryContext context = CurrentMemoryContext;
  ResourceOwner owner = CurrentResourceOwner;
  BeginInternalSubTransaction(nullptr);
  MemoryContextSwitchTo(context);
  ErrorData* const error = attempt([&] {
    work();
    ReleaseCurrentSubTransaction();
  });
  if (error != nullptr) RollbackAndReleaseCurrentSubTransaction();
  MemoryContextSwitchTo(context);
  CurrentResourceOwner = owner;
  return error;
}

}  // namespace pgk::postgres

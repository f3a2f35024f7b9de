// Functions that only the tests create: they reach what no SQL of the product can.
#include "postgres/support/border.h"

#pragma GCC visibility push(default)
extern "C" {
PG_MODULE_MAGIC;
}
#pragma GCC visibility pop

namespace pgk::postgres {

// Whether an exception from call_postgres's callback arrives, and leaves errors their handler.
PGK_SQL_FUNCTION(probe_exception_in_callback) {
  const sigjmp_buf* const handler = PG_exception_stack;
  bool arrived = false;
  try {
    call_postgres([] { throw std::length_error("thrown by the probe"); });
  } catch (const std::length_error&) {
    arrived = true;
  }
  PG_RETURN_BOOL(arrived && PG_exception_stack == handler);
}

// Throws what is no std::exception, with or without the care that the border asks for.
PGK_SQL_FUNCTION(probe_strange_exception) {
  struct Strange {};
  if (PG_GETARG_BOOL(0)) call_cpp([] { call_postgres([] { throw Strange(); }); });
  throw Strange();
}

}  // namespace pgk::postgres

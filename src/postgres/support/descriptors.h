// File descriptors that stay open for as long as a cursor does.
#pragma once

#include "postgres/support/server.h"

namespace pgk::postgres {

// Counts one, until ReleaseExternalFD(), unless that would leave the server too few for its own
// waits. A backend that has none left for its WAL takes the whole server down.
inline bool acquire_descriptor() {
  constexpr int kToLeave = 8;
  int acquired = 0;
  while (acquired <= kToLeave && AcquireExternalFD()) ++acquired;
  const bool is_allowed = acquired > kToLeave;
  for (int spare = is_allowed ? kToLeave : acquired; spare > 0; --spare) ReleaseExternalFD();
  return is_allowed;
}

}  // namespace pgk::postgres

// Asks for memory ahead of its use.
#pragma once

#include "runtime/portable.h"

namespace pgk {

// GCC drops the calls of a function that only prefetches, unless it seems to do something else too.
PGK_INLINE void fetch_ahead(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

}  // namespace pgk

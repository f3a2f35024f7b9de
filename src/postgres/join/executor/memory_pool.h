// The memory that all joins of the server share.
//
// The library is not preloaded, so it has no shared memory to count in. Instead each megabyte is a
// byte of the engine's lock file, which the kernel unlocks however its holder ends.
#pragma once

#include "postgres/support/server.h"

namespace pgk::postgres::join {

// It ends with the memory context in which it was made, if not before.
class PoolShare {
 public:
  PoolShare();
  PoolShare(const PoolShare&) = delete;

  size_t bytes() const;
  // As far as the pool has room. It never waits.
  void grow_to(size_t bytes);
  void give_back();

 private:
  int file_ = -1;
  size_t units_ = 0;
};

}  // namespace pgk::postgres::join

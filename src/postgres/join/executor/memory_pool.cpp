#include "postgres/join/executor/memory_pool.h"

#include "engine/protocol/files.h"
#include "postgres/support/border.h"
#include "postgres/support/descriptors.h"
#include "postgres/support/settings.h"

namespace pgk::postgres::join {
namespace {

constexpr size_t kUnitBytes = kMiB;

}  // namespace

PoolShare::PoolShare() {
  at_reset(CurrentMemoryContext, [this] { give_back(); });
}

size_t PoolShare::bytes() const { return units_ * kUnitBytes; }

void PoolShare::grow_to(size_t bytes) {
  const size_t wanted = ceil_div(bytes, kUnitBytes);
  const size_t pool = engine_memory() / 2 / kUnitBytes;
  if (wanted <= units_ || (file_ < 0 && !acquire_descriptor())) return;
  call_cpp([&] {
    try {
      if (file_ < 0) file_ = engine::open_lock_file().release();
      units_ += engine::lock_units(file_, wanted - units_, pool);
    } catch (const std::system_error&) {
      // Then the join makes do with what it has.
    }
  });
  if (file_ < 0) ReleaseExternalFD();
}

void PoolShare::give_back() {
  if (file_ < 0) return;
  close(std::exchange(file_, -1));
  ReleaseExternalFD();
  units_ = 0;
}

}  // namespace pgk::postgres::join

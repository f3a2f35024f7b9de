// The memory that the engine shares with one backend, and with no other.
#pragma once

#include "engine/daemon/budget.h"
#include "engine/protocol/mapping.h"
#include "runtime/context.h"

namespace pgk::engine {

// A memfd, since a container's small /dev/shm would end a backend with SIGBUS. It is allocated in
// full and sealed against shrinking for the same reason.
class SharedBuffer {
 public:
  // As large as the lease.
  SharedBuffer(Context& context, Budget::Lease lease);

  const Descriptor& descriptor() const { return file_.descriptor; }
  std::span<std::byte> bytes() const { return mapping_.bytes(); }

 private:
  struct File {
    explicit File(size_t bytes);
    ~File() { empty_buffer(descriptor); }
    Descriptor descriptor;
    size_t bytes;
  };

  Budget::Lease lease_;
  File file_;
  Mapping mapping_;
};

}  // namespace pgk::engine

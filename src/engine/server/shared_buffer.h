// The memory that the engine shares with one backend, and with no other.
#pragma once

#include "engine/mapping.h"
#include "engine/server/budget.h"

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
  // Frees its pages when it ends, though an idle backend may still have them mapped.
  struct File {
    explicit File(size_t bytes);
    ~File();
    Descriptor descriptor;
    size_t bytes;
  };

  Budget::Lease lease_;
  File file_;
  Mapping mapping_;
};

}  // namespace pgk::engine

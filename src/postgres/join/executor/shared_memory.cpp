#include "postgres/join/executor/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "postgres/support/border.h"
#include "postgres/support/descriptors.h"

namespace pgk::postgres::join {

SharedMemory::SharedMemory() {
  at_reset(CurrentMemoryContext, [this] { close(); });
}

bool SharedMemory::adopt(int descriptor) {
  descriptor_ = descriptor;
  if (descriptor < 0) ReleaseExternalFD();
  return descriptor >= 0;
}

bool SharedMemory::create() {
  close();
  return acquire_descriptor() && adopt(memfd_create("pg_kernels join", MFD_CLOEXEC));
}

bool SharedMemory::open(Name name) {
  const char* const path = psprintf("/proc/%d/fd/%d", name.pid, name.descriptor);
  return acquire_descriptor() && adopt(::open(path, O_RDWR | O_CLOEXEC));
}

bool SharedMemory::resize(size_t bytes) const {
  return ftruncate(descriptor_, static_cast<off_t>(bytes)) == 0;
}

std::span<std::byte> SharedMemory::map(size_t bytes) {
  unmap();
  if (bytes == 0) return {};
  void* const start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  if (start == MAP_FAILED)
    ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY),
            errmsg("could not map the rows of a parallel Fuzzy Join: %m"));
  return mapped_ = {static_cast<std::byte*>(start), bytes};
}

void SharedMemory::unmap() {
  if (!mapped_.empty()) munmap(mapped_.data(), mapped_.size());
  mapped_ = {};
}

void SharedMemory::close() {
  unmap();
  if (descriptor_ < 0) return;
  ::close(std::exchange(descriptor_, -1));
  ReleaseExternalFD();
}

}  // namespace pgk::postgres::join

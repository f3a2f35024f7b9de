#include "engine/daemon/shared_buffer.h"

#include <fcntl.h>

namespace pgk::engine {
namespace {

constexpr size_t kStep = 16 * kMiB;

}  // namespace

SharedBuffer::File::File(size_t bytes)
    : descriptor(checked(memfd_create("pg_kernels", MFD_CLOEXEC | MFD_ALLOW_SEALING),
                         "could not create a shared buffer")),
      bytes(bytes) {
  checked(ftruncate(descriptor.number(), static_cast<off_t>(bytes)),
          "could not size a shared buffer");
  checked(fcntl(descriptor.number(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL),
          "could not seal a shared buffer");
}

SharedBuffer::SharedBuffer(Context& context, Budget::Lease lease)
    : lease_(std::move(lease)), file_(lease_.bytes()), mapping_(file_.descriptor) {
  context.for_ranges_in_order(file_.bytes, kStep, [&](size_t begin, size_t end) {
    if (posix_fallocate(descriptor().number(), static_cast<off_t>(begin),
                        static_cast<off_t>(end - begin)) != 0) {
      throw std::bad_alloc();
    }
  });
}

}  // namespace pgk::engine

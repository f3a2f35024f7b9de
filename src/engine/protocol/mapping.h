// One process's view of the buffer that a backend and the engine share.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cstdint>
#include <new>
#include <span>

#include "engine/protocol/descriptor.h"

namespace pgk::engine {

// Frees a buffer's pages, though an idle backend may still have them mapped.
inline void empty_buffer(const Descriptor& file) {
  fallocate(file.number(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, INT64_MAX / 2);
}

inline struct stat status_of(const Descriptor& file) {
  struct stat status {};
  checked(fstat(file.number(), &status), "could not inspect a shared buffer");
  return status;
}

class Mapping {
 public:
  explicit Mapping(const Descriptor& file) {
    const struct stat status = status_of(file);
    void* const start =
        mmap(nullptr, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
    if (start == MAP_FAILED) throw std::bad_alloc();
    bytes_ = {static_cast<std::byte*>(start), static_cast<size_t>(status.st_size)};
  }
  Mapping(const Mapping&) = delete;
  ~Mapping() { munmap(bytes_.data(), bytes_.size()); }

  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

}  // namespace pgk::engine

// One process's view of the buffer that a backend and the engine share.
#pragma once

#include <sys/mman.h>
#include <sys/stat.h>

#include <new>
#include <span>

#include "engine/descriptor.h"

namespace pgk::engine {

class Mapping {
 public:
  explicit Mapping(const Descriptor& file) {
    struct stat status {};
    checked(fstat(file.number(), &status), "could not inspect the shared buffer");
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

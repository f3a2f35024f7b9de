// Working arrays that cost nothing until they are touched.
#pragma once

#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "runtime/memory.h"

namespace pgk {

// Fresh pages are the main cost of most calls; huge ones fault several times faster.
void prefer_huge_pages(void* start, size_t bytes);

// Zeroed memory on a cache line's boundary, counted for as long as it is held.
class Allocation {
 public:
  Allocation() = default;
  Allocation(Memory& memory, size_t bytes);
  void* start() const;

 private:
  struct Free {
    Memory* memory;
    size_t bytes;
    void operator()(void* block) const;
  };
  std::unique_ptr<void, Free> block_{nullptr, Free{}};
};

// A zeroed array. Unlike std::vector it leaves its pages to the threads that first write them.
template <class T>
class Buffer : public std::span<T> {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  Buffer(Memory& memory, size_t count) : allocation_(memory, count * sizeof(T)) {
    view() = {static_cast<T*>(allocation_.start()), count};
  }
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    view() = std::exchange(other.view(), {});
    allocation_ = std::move(other.allocation_);
    return *this;
  }

 private:
  std::span<T>& view() { return *this; }

  Allocation allocation_;
};

}  // namespace pgk

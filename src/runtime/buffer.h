// Working arrays that cost nothing until they are touched.
#pragma once

#include <cstdlib>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "runtime/portable.h"

namespace pgk {

// Fresh pages are the main cost of most calls; huge ones fault several times faster.
void prefer_huge_pages(void* start, size_t bytes);

// Zeroed memory on a cache line's boundary.
class Allocation {
 public:
  Allocation() = default;
  explicit Allocation(size_t bytes);
  void* start() const;

 private:
  struct Free {
    void operator()(void* block) const { std::free(block); }
  };
  std::unique_ptr<void, Free> block_;
};

// A zeroed array. Unlike std::vector it leaves its pages to the threads that first write them.
template <class T>
class Buffer : public std::span<T> {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(size_t count) : allocation_(count * sizeof(T)) {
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

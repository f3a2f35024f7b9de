// Counts the memory that one job holds, where it is taken: by Buffers, and by containers that have
// this as their resource.
#pragma once

#include <atomic>
#include <functional>
#include <memory_resource>
#include <mutex>

#include "runtime/estimate.h"

namespace pgk {

class Memory : public std::pmr::memory_resource {
 public:
  // Changes the job's share to at least `least`, and towards `most` if that is free. Returns it.
  using Resize = std::function<size_t(Need)>;

  // Comes before any memory is taken. A job that is not admitted has no limit, and is spared the
  // counting. Without `resize`, the share stays as it is.
  void admit(size_t share, Resize resize = {});

  size_t share() const { return share_; }
  size_t used() const { return used_; }
  size_t peak() const { return peak_; }

  // How many of `wanted` more bytes the job may take. A job that can work in pieces asks before
  // each, which also gives up what it asked for earlier and no longer uses.
  size_t room(size_t wanted);
  bool has_room(size_t bytes) { return room(bytes) >= bytes; }

  // Never fails: what a job cannot do without, other jobs must wait for.
  void take(size_t bytes) {
    if (is_counted_) count(bytes);
  }
  void give_back(size_t bytes) {
    if (is_counted_) used_ -= bytes;
  }

 private:
  void count(size_t bytes);
  void* do_allocate(size_t bytes, size_t alignment) override;
  void do_deallocate(void* block, size_t bytes, size_t alignment) override;
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::atomic<size_t> used_ = 0;
  std::atomic<size_t> peak_ = 0;
  std::atomic<size_t> share_ = SIZE_MAX;
  size_t admitted_ = SIZE_MAX;
  bool is_counted_ = false;
  std::mutex resizing_;
  Resize resize_;
};

}  // namespace pgk

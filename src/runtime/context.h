// The cores and memory lent to one job, and its cancellation and progress.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <functional>

#include "runtime/memory.h"

namespace pgk {

class Context {
 public:
  virtual ~Context() = default;

  // Throws if the job is to stop. Call it every few milliseconds, from any of the job's tasks.
  virtual void check() = 0;
  // Runs task(0) to task(count - 1), starting them in that order, with a check between.
  // A task must not call for_each itself.
  virtual void for_each(size_t count, const std::function<void(size_t)>& task) = 0;
  virtual size_t threads() const = 0;

  // Runs task(begin, end) on pieces of [0, count) that start at multiples of `grain`.
  template <class Task>
  void for_ranges(size_t count, size_t grain, const Task& task) {
    for_each(ceil_div(count, grain),
             [&](size_t i) { task(i * grain, std::min(count, (i + 1) * grain)); });
  }

  // The same in order, on this thread.
  template <class Task>
  void for_ranges_in_order(size_t count, size_t grain, const Task& task) {
    for (size_t begin = 0; begin < count; begin += grain) {
      check();
      task(begin, std::min(count, begin + grain));
    }
  }

  double progress() const { return progress_; }
  void advance_to(double share) {
    double seen = progress_;
    while (seen < share && !progress_.compare_exchange_weak(seen, std::min(share, 1.0))) {
    }
  }

  // Its share starts between the least and the most of the job's Estimate::memory.
  Memory memory;

 private:
  std::atomic<double> progress_ = 0;
};

// Told of each share of some work that gets done, on any thread.
using Advance = std::function<void(double)>;

inline double share(size_t done, size_t total) {
  return total == 0 ? 1 : static_cast<double>(done) / static_cast<double>(total);
}

// Entries in one task of a loop that spends nanoseconds on each.
constexpr size_t kGrain = 32768;

// Entries in one task of a loop that reads all the bytes of each: a power of two from 64 up.
inline size_t grain_for(size_t entries, size_t bytes) {
  return std::bit_floor(std::clamp<size_t>(256 * kKiB * entries / (bytes + 1), 64, kGrain));
}

}  // namespace pgk

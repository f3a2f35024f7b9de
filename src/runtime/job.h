// The one interface between a kernel and whoever runs it: a backend, the engine or a test.
//
// A job is a struct of plain parameters and spans, with these members:
//   void fields(auto&& visit)          lists them, for the trip to the engine
//   void validate() const              refuses values that would lead the kernel out of bounds
//   Estimate estimate() const          what running it would take
//   void run(Context&, Sink&) const    on the cores
//   void run(Gpu&, Sink&) const        on the GPU, with the same result
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <span>

#include "runtime/portable.h"

namespace pgk {

class Gpu;

// Bytes of working memory. Given less than `most`, a job works in more pieces.
struct Need {
  size_t least = 0;
  size_t most = 0;

  void fields(auto&& visit) { visit(least, most); }
};

struct Estimate {
  double cpu_seconds = 0;       // on one core
  double gpu_seconds = 0;       // on the GPU and the bus
  double gpu_host_seconds = 0;  // on one core, to feed the GPU
  Need memory;
  Need gpu_memory;
  size_t result_bytes = 0;  // at most; sizes the batches

  void fields(auto&& visit) {
    visit(cpu_seconds, gpu_seconds, gpu_host_seconds, memory, gpu_memory, result_bytes);
  }
};

// The cores and memory lent to one job.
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

  // Between the least and the most of the job's Estimate::memory.
  size_t memory = SIZE_MAX;

 private:
  std::atomic<double> progress_ = 0;
};

inline double share(size_t done, size_t total) {
  return total == 0 ? 1 : static_cast<double>(done) / static_cast<double>(total);
}

// Entries in one task of a loop that spends nanoseconds on each.
constexpr size_t kGrain = 32 * kKiB;

// Takes a job's result in order, batch by batch. Only the job's own thread may call it.
class Sink {
 public:
  virtual ~Sink() = default;

  // Room for the next batch: a multiple of 64 bytes, not empty. May wait for the reader.
  virtual std::span<std::byte> reserve() = 0;
  virtual void commit(size_t bytes) = 0;

  // Hands on `count` values, which fill(first, batch) produces.
  template <class T, class Fill>
  void produce(size_t count, const Fill& fill) {
    for (size_t first = 0; first < count;) {
      const std::span<T> room = reserve_as<T>();
      const std::span<T> batch = room.first(std::min(room.size(), count - first));
      fill(first, batch);
      commit(batch.size_bytes());
      first += batch.size();
    }
  }

  template <class T>
  std::span<T> reserve_as() {
    const std::span<std::byte> room = reserve();
    return {reinterpret_cast<T*>(room.data()), room.size() / sizeof(T)};
  }
};

// Gathers single rows into batches.
template <class Row>
class RowWriter {
 public:
  explicit RowWriter(Sink& sink) : sink_(sink) {}

  void write(const Row& row) {
    if (used_ == room_.size()) {
      flush();
      room_ = sink_.reserve_as<Row>();
    }
    room_[used_++] = row;
  }

  void flush() {
    if (used_ > 0) sink_.commit(used_ * sizeof(Row));
    room_ = {};
    used_ = 0;
  }

 private:
  Sink& sink_;
  std::span<Row> room_;
  size_t used_ = 0;
};

// Rows are read far more slowly than written, so small batches let both sides work at once.
constexpr size_t kRowResultBytes = kMiB;

inline size_t row_result_bytes(double rows, size_t row_bytes) {
  return static_cast<size_t>(
      std::min<double>(rows * static_cast<double>(row_bytes), kRowResultBytes));
}

// A quarter of the result, so that writing and reading overlap.
inline size_t batch_bytes(const Estimate& estimate, size_t at_most) {
  const size_t whole = std::min(estimate.result_bytes, 256 * kKiB);
  return round_up(std::clamp<size_t>(std::max(whole, estimate.result_bytes / 4), 1, at_most), 64);
}

}  // namespace pgk

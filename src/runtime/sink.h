// Where a job writes its result.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace pgk {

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

// Takes a result that is known to fit, in one batch or more.
class SpanSink : public Sink {
 public:
  explicit SpanSink(std::span<std::byte> room) : room_(room) {}

  std::span<std::byte> reserve() override { return room_.subspan(used); }
  void commit(size_t bytes) override { used += bytes; }

  size_t used = 0;

 private:
  std::span<std::byte> room_;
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

}  // namespace pgk

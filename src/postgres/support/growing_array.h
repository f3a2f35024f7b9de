// An array that grows at its end, in the memory context in which it was made.
#pragma once

#include "postgres/support/border.h"

namespace pgk::postgres {

template <class T>
class GrowingArray {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  size_t size() const { return size_; }
  size_t bytes() const { return size_ * sizeof(T); }
  T& operator[](size_t i) const { return data_[i]; }
  std::span<T> items() const { return {data_, size_}; }

  // The new items are not initialised. Earlier ones may move.
  T* extend(size_t count) {
    if (size_ + count > capacity_) grow(size_ + count);
    return data_ + std::exchange(size_, size_ + count);
  }
  void push_back(T item) { *extend(1) = item; }
  void append(std::span<const T> items) { std::ranges::copy(items, extend(items.size())); }
  void shorten(size_t size) { size_ = size; }
  void clear() {
    size_ = 0;
    if (capacity_ == 0) data_ = nullptr;
  }
  // Until it is cleared, it stands for these, and may not grow.
  void borrow(std::span<T> items) {
    release();
    data_ = items.data();
    size_ = items.size();
  }
  // Also frees its memory.
  void release() {
    if (capacity_ > 0) pfree(data_);
    data_ = nullptr;
    size_ = capacity_ = 0;
  }
  void assign(size_t count, T item) {
    clear();
    std::fill_n(extend(count), count, item);
  }

 private:
  pg_noinline void grow(size_t least) {
    capacity_ = std::max({least, 2 * capacity_, size_t{32}});
    const size_t bytes = capacity_ * sizeof(T);
    data_ = static_cast<T*>(data_ == nullptr ? MemoryContextAllocHuge(context_, bytes)
                                             : repalloc_huge(static_cast<void*>(data_), bytes));
    prefer_huge_pages(static_cast<void*>(data_), bytes);
  }

  MemoryContext context_ = CurrentMemoryContext;
  T* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace pgk::postgres

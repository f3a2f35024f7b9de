// The best k items, by an order that may be a user's operator.
#pragma once

#include <algorithm>

#include "postgres/support/border.h"
#include "runtime/heap.h"

namespace pgk::postgres {

// Unless told to reserve more, takes memory only for the items that it has been offered.
template <class Item>
class Shortlist {
 public:
  explicit Shortlist(size_t k) : k_(k) {}

  size_t k() const { return k_; }
  std::span<Item> items() const { return {items_, size_}; }
  void clear() { size_ = 0; }

  void reserve(size_t capacity, MemoryContext context) {
    if (capacity <= capacity_) return;
    const size_t bytes = capacity * sizeof(Item);
    items_ = static_cast<Item*>(items_ == nullptr ? MemoryContextAllocHuge(context, bytes)
                                                  : repalloc_huge(items_, bytes));
    capacity_ = capacity;
  }

  // If the item belongs on the list, adds keep(item), in the place of the worst if it is full.
  template <class Better, class Keep>
  void offer(const Item& item, const Better& better, MemoryContext context, const Keep& keep) {
    if (size_ < k_) {
      if (size_ == capacity_) reserve(std::min(k_, std::max<size_t>(2 * size_, 4)), context);
      const Item kept = keep(item);
      items_[size_++] = kept;
      if (size_ == k_) std::make_heap(items_, items_ + size_, better);
    } else if (k_ > 0 && better(item, items_[0])) {
      replace_worst(items_, size_, keep(item), better);
    }
  }

 private:
  size_t k_;
  size_t size_ = 0;
  size_t capacity_ = 0;
  Item* items_ = nullptr;
};

}  // namespace pgk::postgres

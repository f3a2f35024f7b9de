// The best k items, by an order that may be a user's operator.
#pragma once

#include <algorithm>

#include "runtime/heap.h"
// Last.
#include "postgres/border.h"

namespace pgk::postgres {

// Unlike std::sort, it stays in bounds whatever the operator answers.
template <class Item, class Less>
void heap_sort(std::span<Item> items, const Less& less) {
  std::make_heap(items.begin(), items.end(), less);
  std::sort_heap(items.begin(), items.end(), less);
}

// Takes memory for no more items than it has been offered.
template <class Item>
class Shortlist {
 public:
  explicit Shortlist(size_t k) : k_(k) {}

  size_t k() const { return k_; }
  std::span<Item> items() const { return {items_, size_}; }
  void clear() { size_ = 0; }

  // If the item belongs on the list, adds keep(item) and calls drop on any that it pushes out.
  template <class Better, class Keep, class Drop>
  void offer(const Item& item, const Better& better, MemoryContext context, const Keep& keep,
             const Drop& drop) {
    if (size_ < k_) {
      if (size_ == capacity_) grow(context);
      items_[size_++] = keep(item);
      if (size_ == k_) std::make_heap(items_, items_ + size_, better);
    } else if (k_ > 0 && better(item, items_[0])) {
      const Item worst = items_[0];
      replace_worst(items_, size_, keep(item), better);
      drop(worst);
    }
  }

 private:
  void grow(MemoryContext context) {
    capacity_ = std::min(k_, std::max<size_t>(2 * capacity_, 4));
    const size_t bytes = capacity_ * sizeof(Item);
    items_ = static_cast<Item*>(items_ == nullptr ? MemoryContextAllocHuge(context, bytes)
                                                  : repalloc_huge(items_, bytes));
  }

  size_t k_;
  size_t size_ = 0;
  size_t capacity_ = 0;
  Item* items_ = nullptr;
};

}  // namespace pgk::postgres

// The order of any SQL type.
#pragma once

#include <algorithm>

#include "postgres/support/border.h"

namespace pgk::postgres {

enum class Direction { kAscending, kDescending };

class Ordering {
 public:
  // Fails if the type has none. Keeps the current memory context.
  Ordering(Oid type, Oid collation, Direction direction = Direction::kAscending);

  // NULLs come last.
  int compare(NullableDatum a, NullableDatum b) {
    CHECK_FOR_INTERRUPTS();
    return ApplySortComparator(a.value, a.isnull, b.value, b.isnull, &support_);
  }

  // Sorts numbers of values by those values.
  void sort(std::span<uint32_t> numbers, const Datum* values);

 private:
  SortSupportData support_{};
};

// Unlike std::sort, it stays in bounds whatever a user's operator answers.
template <class Item, class Less>
void heap_sort(std::span<Item> items, const Less& less) {
  std::make_heap(items.begin(), items.end(), less);
  std::sort_heap(items.begin(), items.end(), less);
}

}  // namespace pgk::postgres

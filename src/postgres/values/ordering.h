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

// By compare(a, b), which may fail, as std::sort's may not.
template <class Compare>
void sort_numbers(std::span<uint32_t> numbers, Compare compare) {
  qsort_arg(
      numbers.data(), numbers.size(), sizeof(uint32_t),
      [](const void* a, const void* b, void* own) {
        return (*static_cast<Compare*>(own))(*static_cast<const uint32_t*>(a),
                                             *static_cast<const uint32_t*>(b));
      },
      &compare);
}

}  // namespace pgk::postgres

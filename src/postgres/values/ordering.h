// The order of any SQL type.
#pragma once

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

 private:
  SortSupportData support_{};
};

}  // namespace pgk::postgres

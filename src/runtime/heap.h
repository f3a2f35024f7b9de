// The best k items of a stream, kept as a binary heap with the worst at its root.
#pragma once

#include "runtime/portable.h"

namespace pgk {

// Puts `item` in the place of the root. The layout is that of std::make_heap under `better`.
template <class T, class Better>
PGK_HOST_DEVICE void replace_worst(T* heap, size_t size, const T& item, const Better& better) {
  size_t hole = 0;
  for (size_t child = 1; child < size; child = 2 * hole + 1) {
    if (child + 1 < size && better(heap[child], heap[child + 1])) ++child;
    if (!better(item, heap[child])) break;
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = item;
}

}  // namespace pgk

// Copying, selecting and sorting in tasks short enough to stop between, on the job's own share
// of the cores. A library's parallel sort offers neither.
#pragma once

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <numeric>
#include <vector>

#include "runtime/buffer.h"
#include "runtime/context.h"

namespace pgk {

template <class T>
void parallel_copy(Context& context, std::span<const T> from, T* to) {
  context.for_ranges(from.size(), 512 * kKiB / sizeof(T), [&](size_t begin, size_t end) {
    std::copy(from.data() + begin, from.data() + end, to + begin);
  });
}

// make(i) for each i in [0, count).
template <class Make>
auto parallel_map(Context& context, size_t count, const Make& make) {
  Buffer<decltype(make(0))> made(context.memory, count);
  context.for_ranges(count, kGrain, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) made[i] = make(i);
  });
  return made;
}

// make(i) for each i in [0, count) that is wanted(i), in order.
template <class Wanted, class Make>
auto parallel_select(Context& context, size_t count, size_t grain, const Wanted& wanted,
                     const Make& make) {
  std::vector<size_t> starts(ceil_div(count, grain) + 1);
  context.for_ranges(count, grain, [&](size_t begin, size_t end) {
    size_t found = 0;
    for (size_t i = begin; i < end; ++i) found += wanted(i) ? 1 : 0;
    starts[begin / grain + 1] = found;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  Buffer<decltype(make(0))> selected(context.memory, starts.back());
  context.for_ranges(count, grain, [&](size_t begin, size_t end) {
    size_t next = starts[begin / grain];
    for (size_t i = begin; i < end; ++i) {
      if (wanted(i)) selected[next++] = make(i);
    }
  });
  return selected;
}

// Frees each part once it is copied.
template <class T, class Part>
Buffer<T> concatenate(Context& context, std::vector<Part> parts) {
  std::vector<size_t> starts{0};
  for (const Part& part : parts) starts.push_back(starts.back() + part.size());
  Buffer<T> all(context.memory, starts.back());
  context.for_each(parts.size(), [&](size_t i) {
    std::ranges::copy(Part(std::move(parts[i])), all.data() + starts[i]);
  });
  return all;
}

// Writes items [begin, end) of the merge of two sorted runs.
template <class T, class Less>
void merge_part(std::span<T> a, std::span<T> b, size_t begin, size_t end, T* out,
                const Less& less) {
  const auto taken_from_a = [&](size_t merged) {
    size_t low = merged > b.size() ? merged - b.size() : 0;
    for (size_t high = std::min(merged, a.size()); low < high;) {
      const size_t middle = (low + high) / 2;
      if (less(b[merged - middle - 1], a[middle])) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  };
  const size_t a_begin = taken_from_a(begin);
  const size_t a_end = taken_from_a(end);
  std::merge(a.data() + a_begin, a.data() + a_end, b.data() + (begin - a_begin),
             b.data() + (end - a_end), out, less);
}

// Takes as much memory again as the items. Not stable.
template <class T, class Less>
void parallel_sort(Context& context, Buffer<T>& items, const Less& less) {
  const size_t count = items.size();
  // One run a thread where that is short enough: merging costs more than sorting.
  const size_t grain = std::clamp(ceil_div(count, context.threads()), size_t{2048}, 4 * kGrain);
  context.for_ranges(count, grain, [&](size_t begin, size_t end) {
    boost::sort::pdqsort_branchless(items.data() + begin, items.data() + end, less);
  });
  bool sorted = true;
  for (size_t i = grain; i < count; i += grain) sorted = sorted && !less(items[i], items[i - 1]);
  if (sorted) return;

  Buffer<T> merged(context.memory, count);
  for (size_t run = grain; run < count; run *= 2) {
    context.for_ranges(count, grain, [&](size_t begin, size_t end) {
      const size_t first = begin - begin % (2 * run);
      const size_t middle = std::min(first + run, count);
      merge_part(items.subspan(first, middle - first),
                 items.subspan(middle, std::min(run, count - middle)), begin - first, end - first,
                 &merged[begin], less);
    });
    std::swap(items, merged);
  }
}

}  // namespace pgk

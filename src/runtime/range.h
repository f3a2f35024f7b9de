// A run of queries, targets, tiles or lengths.
#pragma once

#include <algorithm>

#include "runtime/portable.h"

namespace pgk {

struct Range {
  uint32_t begin;
  uint32_t end;

  static Range of(size_t begin, size_t end) {
    return {static_cast<uint32_t>(begin), static_cast<uint32_t>(end)};
  }

  PGK_HOST_DEVICE bool empty() const { return begin >= end; }
  PGK_HOST_DEVICE uint32_t size() const { return empty() ? 0 : end - begin; }
  PGK_HOST_DEVICE bool contains(uint32_t i) const { return i >= begin && i < end; }
  PGK_HOST_DEVICE Range operator&(Range other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
};

}  // namespace pgk

// Values as kernels see them: flat bytes, of one width or cut by slices.
#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include "runtime/error.h"
#include "runtime/portable.h"

namespace pgk {

// Positions fit 32 bits with a bit to spare, as no SQL value exceeds 1 GB.
constexpr size_t kMaxEntries = size_t{1} << 30;

struct Slice {
  uint32_t offset;
  uint32_t size;  // kNone for NULL
};

using Bytes = std::span<const uint8_t>;

struct Column {
  Bytes bytes;
  std::span<const Slice> slices;
  uint32_t width = 0;  // 0: the values are the slices

  void serialize(auto&& visit) { visit(bytes, slices, width); }

  PGK_HOST_DEVICE size_t size() const { return width > 0 ? bytes.size() / width : slices.size(); }
  PGK_HOST_DEVICE bool is_null(size_t i) const { return width == 0 && slices[i].size == kNone; }
  size_t size_bytes() const { return bytes.size() + slices.size_bytes(); }

  // Empty for NULL.
  PGK_HOST_DEVICE Bytes operator[](size_t i) const {
    if (width > 0) return {bytes.data() + i * width, width};
    return {bytes.data() + slices[i].offset, is_null(i) ? 0 : slices[i].size};
  }

  void validate() const {
    require(size() <= kMaxEntries && bytes.size() <= 2 * kMaxEntries, "column too long");
    require(width == 0 || (slices.empty() && bytes.size() % width == 0), "ragged column");
    uint64_t end = 0;
    for (const Slice& slice : slices) {
      end = std::max(end, uint64_t{slice.offset} + (slice.size == kNone ? 0 : slice.size));
    }
    require(end <= bytes.size(), "slice out of bounds");
  }
};

// One bit an entry, set for those that are not NULL. Empty when none is.
struct Presence {
  Bytes bits;

  void serialize(auto&& visit) { visit(bits); }
  PGK_HOST_DEVICE bool has(size_t i) const {
    return bits.empty() || (bits[i / 8] >> (i % 8) & 1) != 0;
  }
  size_t count(size_t entries) const {
    size_t present = bits.empty() ? entries : 0;
    for (const uint8_t byte : bits) present += std::popcount(byte);
    return present;
  }
  void validate(size_t entries) const {
    require(bits.empty() || bits.size() == ceil_div(entries, 8), "wrong number of NULL flags");
  }
};

}  // namespace pgk

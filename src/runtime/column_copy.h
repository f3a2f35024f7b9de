// Columns that own their values.
#pragma once

#include <vector>

#include "runtime/buffer.h"
#include "runtime/column.h"
#include "runtime/context.h"

namespace pgk {

inline size_t longest_value(const Column& column) {
  uint32_t longest = column.width;
  for (const Slice& slice : column.slices)
    longest = std::max(longest, slice.size == kNone ? 0 : slice.size);
  return longest;
}

// Values of another column, in any order.
class ColumnCopy {
 public:
  ColumnCopy() = default;

  // Value i is from[position_of(i)].
  template <class PositionOf>
  ColumnCopy(Context& context, const Column& from, size_t count, const PositionOf& position_of)
      : slices_(context.memory, from.width > 0 ? 0 : count), width_(from.width) {
    size_t size = count * width_;
    context.for_ranges_in_order(slices_.size(), kGrain, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) {
        slices_[i] = Slice(size, from.slices[position_of(i)].size);
        size += from[position_of(i)].size();
      }
      require(size <= 2 * kMaxEntries, "column too long");
    });
    bytes_ = {context.memory, size};
    context.for_ranges(count, grain_for(count, size), [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) {
        const size_t offset = width_ > 0 ? i * width_ : slices_[i].offset;
        std::ranges::copy(from[position_of(i)], bytes_.data() + offset);
      }
    });
  }

  Column view() const { return {bytes_, slices_, width_}; }

 private:
  Buffer<uint8_t> bytes_;
  Buffer<Slice> slices_;
  uint32_t width_ = 0;
};

// A few values, for a message. Each is as well aligned as a value of its size may need to be.
class ShortColumn {
 public:
  static constexpr size_t kAlignment = 8;

  ShortColumn() = default;
  explicit ShortColumn(uint32_t width) : width_(width) {}

  void serialize(auto&& visit) { visit(bytes_, slices_, width_); }
  Column view() const { return {bytes_, slices_, width_}; }
  size_t size_bytes() const { return view().size_bytes(); }

  // The most that one of these values adds to size_bytes.
  static size_t bytes_each(size_t longest, uint32_t width) {
    return width > 0 ? width : round_up(longest, kAlignment) + sizeof(Slice);
  }

  // Only without a width.
  void append_null() { slices_.push_back({0, kNone}); }

  // Unless this has no width, `from` must have the same.
  void append(const Column& from, size_t first, size_t count = 1) {
    if (width_ > 0) return append_bytes(from.bytes.subspan(first * width_, count * width_));
    for (size_t i = first; i < first + count; ++i) {
      slices_.emplace_back(bytes_.size(), from.is_null(i) ? kNone : from[i].size());
      append_bytes(from[i]);
      bytes_.resize(round_up(bytes_.size(), kAlignment));
    }
  }

 private:
  void append_bytes(Bytes bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }

  std::vector<uint8_t> bytes_;
  std::vector<Slice> slices_;
  uint32_t width_ = 0;
};

}  // namespace pgk

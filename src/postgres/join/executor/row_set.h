// A set of row numbers, in the layout of a Presence.
#pragma once

#include "postgres/support/growing_array.h"

namespace pgk::postgres::join {

class RowSet {
 public:
  void reset(size_t rows) { bits_.assign(ceil_div(rows, 8), 0); }
  void widen(size_t rows) {
    while (8 * bits_.size() < rows) bits_.push_back(0);
  }
  void add(size_t row) { bits_[row / 8] |= 1U << row % 8; }
  void add_anywhere(size_t row) {
    widen(row + 1);
    add(row);
  }
  void release() { bits_.release(); }
  bool has(size_t row) const { return (bits_[row / 8] >> row % 8 & 1) != 0; }
  std::span<const uint8_t> bits() const { return bits_.items(); }

 private:
  GrowingArray<uint8_t> bits_;
};

}  // namespace pgk::postgres::join

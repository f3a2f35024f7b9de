// Finds the held rows of a block, in their order, for pairs that the search does not give.
#pragma once

#include <bit>

#include "postgres/join/executor/held_rows.h"

namespace pgk::postgres::join {

class BlockChains {
 public:
  void forget() { rows_ = nullptr; }

  // Of the rows of these kinds. Does nothing if it has not forgotten them.
  void link(const HeldRows& rows, RowKinds kinds) {
    if (std::exchange(rows_, &rows) != nullptr) return;
    heads_.assign(rows.has_blocks() ? std::bit_floor(rows.size() + 1) : 1, kNone);
    next_.assign(rows.size(), kNone);
    for (uint32_t row = rows.size(); row-- > 0;) {
      CHECK_FOR_INTERRUPTS();
      if ((bit(rows.kind(row)) & kinds) != 0)
        next_[row] = std::exchange(head(rows.block(row)), row);
    }
  }

  // These give kNone after the last.
  uint32_t first(uint64_t block) const { return from(head(block), block); }
  uint32_t after(uint32_t row) const { return from(next_[row], rows_->block(row)); }

 private:
  uint32_t& head(uint64_t block) const { return heads_[block & (heads_.size() - 1)]; }
  uint32_t from(uint32_t row, uint64_t block) const {
    while (row != kNone && rows_->block(row) != block) row = next_[row];
    return row;
  }

  const HeldRows* rows_ = nullptr;
  GrowingArray<uint32_t> heads_;
  GrowingArray<uint32_t> next_;
};

}  // namespace pgk::postgres::join

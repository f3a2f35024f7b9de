// Finds the held rows of a block, in their order, for pairs that the search does not give.
#pragma once

#include <bit>

#include "postgres/join/executor/held_rows.h"

namespace pgk::postgres::join {

class BlockChains {
 public:
  void forget() { rows_ = nullptr; }
  void release() {
    forget();
    heads_.release();
    next_.release();
  }

  // Of the rows of these kinds, perhaps as one block. Does nothing if it has not forgotten them.
  void link(const HeldRows& rows, RowKinds kinds, bool ignores_blocks = false) {
    if (std::exchange(rows_, &rows) != nullptr) return;
    has_blocks_ = rows.has_blocks() && !ignores_blocks;
    heads_.assign(has_blocks_ ? std::bit_floor(rows.size() + 1) : 1, kNone);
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
    while (has_blocks_ && row != kNone && rows_->block(row) != block) row = next_[row];
    return row;
  }

  const HeldRows* rows_ = nullptr;
  bool has_blocks_ = false;
  GrowingArray<uint32_t> heads_;
  GrowingArray<uint32_t> next_;
};

}  // namespace pgk::postgres::join

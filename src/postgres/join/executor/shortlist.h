// The best of one outer row's pairs so far, so that however many tie, only a few are sorted.
#pragma once

#include "postgres/support/growing_array.h"

namespace pgk::postgres::join {

class Shortlist {
 public:
  // The order is that of the first columns, of which the last only settles full ties.
  Shortlist(TupleDesc columns, std::span<SortSupportData> order, bool with_ties);

  // Unless `count` others are known to come before it. Returns whether there is room for more.
  bool add(const TupleTableSlot* pair, uint64 count);
  // Moves the first `count` and their ties to the sort, by way of the slot.
  void move_to(Tuplesortstate* sort, TupleTableSlot* slot, uint64 count);

 private:
  struct HeldPair {
    HeapTuple copy;
    Datum* values;
    bool* nulls;
  };

  int compare(const HeldPair& a, const HeldPair& b, size_t keys) const;
  size_t deciding_keys() const { return order_.size() - (with_ties_ ? 1 : 0); }
  void keep_first(uint64 count);

  TupleDesc columns_;
  const std::span<SortSupportData> order_;
  const bool with_ties_;
  MemoryContext copies_;
  GrowingArray<HeldPair> pairs_;
  size_t kept_ = 0;  // at the front, in order, by the last keep_first() that had enough
};

}  // namespace pgk::postgres::join

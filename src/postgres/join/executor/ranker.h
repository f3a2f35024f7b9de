// Applies a LATERAL subquery's ORDER BY and LIMIT to pairs that do not come in its order. With
// none, it puts pairs in the order of their outer rows.
#pragma once

#include <optional>

#include "postgres/join/executor/scan_tuple.h"
#include "postgres/join/executor/shortlist.h"

namespace pgk::postgres::join {

// The ranks of a row's pairs that a subquery returns: after `skipped`, up to `last`, and any ties.
struct RankRange {
  uint64 skipped = 0;
  uint64 last = UINT64_MAX;
};

class Ranker {
 public:
  Ranker(const JoinPlan& plan, const ScanTuple& tuple)
      : plan_(plan), tuple_(tuple), keys_(tuple.compile_each(plan.sort_keys)) {}

  bool is_in_use() const { return sort_ != nullptr; }
  void begin(RankRange range, size_t memory);
  // Takes the pair that is in the scan tuple. It may come again, but only from another search.
  void add(uint32_t outer_row, size_t inner_position, size_t search);
  void sort();
  // That of the next pair, which stays the next until it is taken.
  std::optional<uint32_t> next_outer_row();
  // Puts the pair's inner columns and scores into the scan tuple.
  void take();
  void end();

 private:
  void set_up();
  void set_up_order(TupleDesc description);
  bool ties_with_last() const;
  void sort_shortlist() { shortlist_->move_to(sort_, listed_, range_.last); }

  const JoinPlan& plan_;
  const ScanTuple& tuple_;
  List* const keys_;

  // These hold the outer row, the keys, the inner row's position, its columns, and the scores.
  TupleTableSlot* added_ = nullptr;
  TupleTableSlot* listed_ = nullptr;
  TupleTableSlot* sorted_ = nullptr;
  TupleTableSlot* last_ = nullptr;
  ExprState* is_tie_ = nullptr;
  // For the columns that are sorted by.
  std::span<AttrNumber> numbers_;
  std::span<Oid> operators_;
  std::span<Oid> collations_;
  std::span<bool> nulls_first_;
  Shortlist* shortlist_ = nullptr;

  Tuplesortstate* sort_ = nullptr;
  RankRange range_;
  int64 row_ = -1;
  int64 position_ = 0;
  size_t search_ = 0;
  uint64 rank_ = 0;
  bool has_next_ = false;
};

}  // namespace pgk::postgres::join

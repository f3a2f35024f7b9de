// Applies a LATERAL subquery's ORDER BY and LIMIT to pairs that do not come in its order.
#pragma once

#include <optional>

#include "postgres/join/executor/scan_tuple.h"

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
  // Takes the pair that is in the scan tuple.
  void add(uint32_t outer_row, size_t inner_position);
  void sort() { tuplesort_performsort(sort_); }
  // Puts the next pair's inner columns and scores into the scan tuple, and returns its outer row.
  std::optional<uint32_t> next();
  void end();

 private:
  void set_up();
  bool ties_with_last() const;

  const JoinPlan& plan_;
  const ScanTuple& tuple_;
  List* const keys_;

  // These hold the outer row, the keys, the inner row's position, its columns, and the scores.
  TupleTableSlot* added_ = nullptr;
  TupleTableSlot* sorted_ = nullptr;
  TupleTableSlot* last_ = nullptr;
  ExprState* is_tie_ = nullptr;

  Tuplesortstate* sort_ = nullptr;
  RankRange range_;
  int64 row_ = -1;
  uint64 rank_ = 0;
};

}  // namespace pgk::postgres::join

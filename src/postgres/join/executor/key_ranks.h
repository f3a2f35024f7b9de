// For a first sort key that a search only bounds. A row's pairs are tried by falling scores, until
// none that is left could come before the last that it needs.
#pragma once

#include "postgres/join/executor/input.h"
#include "postgres/join/executor/quotas.h"

namespace pgk::postgres::join {

class KeyRanks {
 public:
  KeyRanks(const JoinPlan& plan, const ScanTuple& tuple, const Entries& outer, TextReader& reader);

  void begin(Quota quota, uint32_t rows);
  // Before a row's pairs may come a second time.
  void begin_visits();
  void release() { bars_.release(); }

  // The most closeness of the row's pairs that score no more, or whose score is kRejected.
  double best_from(uint32_t row, double score);
  bool may_place(uint32_t row, double closeness) const {
    return may_pass_bar(closeness, bars_[row], wants_ties_);
  }
  // Of the pair in the scan tuple.
  double closeness() const;
  // Whether a pair that has met the conditions may be among the row's best.
  bool admit(uint32_t row, double closeness);
  // After a pair of the search: the most closeness of those that follow it, and may yet place.
  double best_after(const search::Pair& pair);

 private:
  const ScanTuple& tuple_;
  const Entries outer_;
  TextReader& reader_;
  const KeyOrder order_;
  ExprState* const key_;
  const Oid type_;
  const bool wants_ties_;

  Quota quota_;
  search::Traits traits_;
  bool has_traits_ = false;
  GrowingArray<double> bars_;
  Contenders contenders_;
  uint32_t read_row_ = kNone;  // whose inputs the bound has
  search::Pair last_{};
  uint32_t like_last_ = 0;  // pairs of that row and score
};

}  // namespace pgk::postgres::join

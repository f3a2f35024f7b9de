// Under a LIMIT or an EXISTS, a nested loop may be done long before it has read the inner side. So
// the first outer rows are joined as it would, one at a time, while that side is being read.
#pragma once

#include "postgres/join/executor/block_chains.h"
#include "postgres/join/executor/inner_side.h"
#include "postgres/join/executor/pair_test.h"

namespace pgk::postgres::join {

class HeadStart {
 public:
  HeadStart(const Input& outer, InnerSide& inner, PairTest& test, bool tests_existence)
      : outer_(outer.rows()), inner_(inner), test_(test), tests_existence_(tests_existence) {}

  // Whether to join one more row so, when so many others are sure to follow.
  bool goes_on(size_t rows_to_follow) const;
  // Only EXISTS, which needs no more than one match, has rows to follow. If this row takes far more
  // than its share beside those, it gives up for the rest of the run.
  void begin(uint32_t outer_row, size_t rows_to_follow);
  bool has_given_up() const { return has_given_up_; }
  // Its next match in the inner side's first part, which is then in the scan tuple.
  std::optional<uint32_t> next();

  void begin_run() {
    pairs_of_run_ = 0;
    has_given_up_ = false;
  }
  void forget_inner_rows();

 private:
  double affordable_pairs(size_t rows_to_follow) const;
  uint32_t next_candidate();

  const HeldRows& outer_;
  InnerSide& inner_;
  PairTest& test_;
  const bool tests_existence_;
  BlockChains chains_;

  uint32_t row_ = 0;
  uint32_t target_ = kNone;
  size_t rows_ = 0;  // these two since the inner rows were first read
  size_t pairs_ = 0;
  size_t pairs_of_run_ = 0;
  double most_pairs_ = 0;  // of the run, after this row
  bool has_given_up_ = false;
};

}  // namespace pgk::postgres::join

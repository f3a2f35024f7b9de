// One pass over all of a join's searches.
#pragma once

#include "postgres/join/executor/join_memory.h"
#include "postgres/join/executor/matcher.h"

namespace pgk::postgres::join {

class Matchers {
 public:
  Matchers(const JoinPlan& plan, const ScanTuple& tuple, const Input& outer, const Input& inner,
           const ScoreColumns& scores, std::span<TextReader> readers, PairTest& test,
           JoinMemory& memory);

  std::span<Matcher> all() const { return all_; }
  SearchTotals totals() const;

  // These three are as a Matcher's. Only under SearchOrder::kByBound, or where one match decides a
  // row, can a pair come from more than one search.
  void begin(Range rows, Quota quota, const RowSet* settled, size_t queries_to_come);
  bool keeps_order() const { return all_[0].keeps_order() && !plan_.has_branches; }
  bool loops_over_all() const { return all_[0].loops_over_all() && !plan_.has_branches; }
  std::optional<Match> next() { return plan_.has_branches ? next_of_branches() : all_[0].next(); }
  // The search that gave the last pair.
  size_t current() const { return current_; }
  void end();

 private:
  std::optional<Match> next_of_branches();
  std::optional<Match> next_of_any();
  void sort_all();
  std::optional<Match> next_of_all_pairs();

  const JoinPlan& plan_;
  const HeldRows& outer_;
  const HeldRows& inner_;
  PairLoop all_pairs_;
  PairTest& test_;
  JoinMemory& memory_;
  const std::span<Matcher> all_;

  size_t current_ = 0;
  Range rows_{};
  Quota quota_;
  const RowSet* settled_ = nullptr;
  size_t queries_to_come_ = 0;
  Tuplesortstate* sort_ = nullptr;
  int64 last_ = 0;
  bool tries_all_pairs_ = false;
};

}  // namespace pgk::postgres::join

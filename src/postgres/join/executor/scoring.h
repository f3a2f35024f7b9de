// The calls that show the join's score, and the cutoffs on them.
#pragma once

#include "postgres/join/executor/scan_tuple.h"
#include "postgres/scores/functions.h"

namespace pgk::postgres::join {

class Scoring {
 public:
  Scoring(const JoinPlan& plan, const ScanTuple& tuple);

  // That of the first call, by which a LATERAL subquery is ordered.
  const ScoreFunction& function() const { return *calls_[0].function; }
  size_t longest_bytes() const;
  // With the first call's options as its arguments. They last until the tuple's next row.
  FunctionCallInfo evaluate_options() const;

  // These fill in the scan tuple's scores: from one that the search found, which is kRejected for
  // NULL, or by the SQL functions themselves.
  void show(double score) const;
  void compute() const;
  bool reaches_cutoffs() const { return tuple_.passes(cutoffs_); }

  // The least score that reaches the cutoffs, if any does.
  std::optional<double> least_score(const search::Traits& traits) const;
  // Whether all scores from that one up give the values that the SQL functions would.
  bool is_exact_from(double least) const;

 private:
  struct Call {
    const ScoreFunction* function;
    ExprState* whole;
    List* options;
  };

  const ScanTuple& tuple_;
  std::span<Call> calls_;
  ExprState* cutoffs_;
};

}  // namespace pgk::postgres::join

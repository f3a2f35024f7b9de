// The join's score function, under the options and the cutoffs of one run.
#pragma once

#include "postgres/join/executor/scan_tuple.h"
#include "postgres/join/score_functions.h"

namespace pgk::postgres::join {

class Scoring {
 public:
  Scoring(const JoinPlan& plan, const ScanTuple& tuple);

  // These put a score into the scan tuple: one that the search found, or the SQL function's own.
  void show(double score) const;
  void compute() const { tuple_.set(tuple_.score_column(), tuple_.evaluate(call_)); }
  bool reaches_cutoffs() const { return tuple_.passes(cutoffs_); }

  // None if an option is NULL, since all scores are then.
  std::optional<measures::Comparison> comparison() const;
  // The least score that reaches the cutoffs, if any does.
  std::optional<double> least_score(const search::Traits& traits) const;

 private:
  const ScanTuple& tuple_;
  const ScoreFunction& function_;
  ExprState* call_;
  List* options_;
  ExprState* cutoffs_;
};

}  // namespace pgk::postgres::join

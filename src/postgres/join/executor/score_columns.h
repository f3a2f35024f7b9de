// The expressions that show the join's score, and the cutoffs on them.
#pragma once

#include "postgres/join/executor/scan_tuple.h"

namespace pgk::postgres::join {

class ScoreColumns {
 public:
  ScoreColumns(const JoinPlan& plan, const ScanTuple& tuple);

  // That of the first, by which the pairs may be ordered.
  const ScoreFunction& function() const { return *columns_[0].function; }
  size_t longest_bytes() const;

  // These fill in the scan tuple's scores: from one that the search found, which is kRejected for
  // NULL, or by the SQL functions themselves.
  void show(double score) const;
  void compute() const;
  // After show(), for one that no search gives.
  void complete() const {
    if (computed_ != nullptr) tuple_.set(tuple_.first_output() - 1, tuple_.evaluate(computed_));
  }
  bool reaches_cutoffs() const { return tuple_.passes(cutoffs_); }

  // The least score that reaches the cutoffs, if any does.
  std::optional<double> least_score(const search::Traits& traits) const;
  // Whether all scores from that one up give the values that the SQL functions would.
  bool is_exact_from(double least) const;

 private:
  struct ScoreColumn {
    const ScoreFunction* function;
    ExprState* sql;
    ExprState* ceiling;  // if the function has one
  };

  const ScanTuple& tuple_;
  std::span<ScoreColumn> columns_;
  ExprState* computed_;
  ExprState* cutoffs_;
};

}  // namespace pgk::postgres::join

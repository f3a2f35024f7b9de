// Tests the join's conditions on a pair of held rows, in the order in which a nested loop would.
#pragma once

#include <bit>

#include "postgres/join/executor/input.h"
#include "postgres/join/executor/score_columns.h"

namespace pgk::postgres::join {

class PairTest {
 public:
  PairTest(const JoinPlan& plan, const ScanTuple& tuple, const Input& outer, const Input& inner,
           const ScoreColumns& scores)
      : plan_(plan),
        tuple_(tuple),
        outer_(outer),
        inner_(inner),
        scores_(scores),
        pair_filter_(tuple.compile_filter(plan.pair_filter)),
        score_filter_(tuple.compile_filter(plan.score_filter)),
        reads_only_score_(plan.computed() == nullptr &&
                          tuple.reads_only_scores(plan.score_filter)) {}

  // These leave the pair and its score in the scan tuple. The first is for a pair whose score is
  // known to reach the cutoffs, and the second calls the SQL function.
  bool passes(const search::Pair& pair) {
    if (!passes_pair_filter(pair.query, pair.target)) return false;
    scores_.show(pair.score);
    scores_.complete();
    if (!reads_only_score_) return tuple_.passes(score_filter_);
    Verdict& known = verdicts_[murmurhash32(std::bit_cast<uint32>(static_cast<float>(pair.score))) %
                               verdicts_.size()];
    if (known.score != pair.score) known = {pair.score, tuple_.passes(score_filter_)};
    return known.passes;
  }

  bool passes_unscored(uint32_t outer, uint32_t inner) {
    if (!passes_pair_filter(outer, inner) || !passes_side_filters(outer, inner, false))
      return false;
    scores_.compute();
    ++pairs_scored_;
    return (scores_.reaches_cutoffs() ||
            (plan_.has_null_scores && tuple_.get(tuple_.first_score()).isnull)) &&
           tuple_.passes(score_filter_) && passes_side_filters(outer, inner, true);
  }

  void show(uint32_t outer, uint32_t inner) const {
    tuple_.next_row();
    outer_.show(outer);
    inner_.show(inner);
  }

  uint64 pairs_scored() const { return pairs_scored_; }

 private:
  struct Verdict {
    double score = NAN;
    bool passes = false;
  };

  bool passes_pair_filter(uint32_t outer, uint32_t inner) const {
    show(outer, inner);
    return tuple_.passes(pair_filter_);
  }

  // Those that failed as their rows were read fail again here.
  bool passes_side_filters(uint32_t outer, uint32_t inner, bool are_costly) const {
    return (plan_.sides[kOuter].is_filter_costly != are_costly || outer_.passes_filter(outer)) &&
           (plan_.sides[kInner].is_filter_costly != are_costly || inner_.passes_filter(inner));
  }

  const JoinPlan& plan_;
  const ScanTuple& tuple_;
  const Input& outer_;
  const Input& inner_;
  const ScoreColumns& scores_;
  ExprState* const pair_filter_;
  ExprState* const score_filter_;
  const bool reads_only_score_;
  // Scores repeat, and a cast to numeric takes longer than all else for a pair.
  std::array<Verdict, 256> verdicts_;
  uint64 pairs_scored_ = 0;
};

}  // namespace pgk::postgres::join

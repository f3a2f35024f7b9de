// One pass: the pairs of some held outer rows and the held inner rows that meet the conditions.
#pragma once

#include "postgres/join/executor/pair_loop.h"
#include "postgres/join/executor/pair_test.h"
#include "postgres/join/executor/quotas.h"
#include "postgres/join/executor/score_columns.h"
#include "postgres/join/executor/searcher.h"

namespace pgk::postgres::join {

struct Match {
  uint32_t outer;
  uint32_t inner;
  uint32_t rank;  // among the outer row's in this pass, from 1; only under a quota
};

class Matcher {
 public:
  Matcher(const JoinPlan& plan, const ScanTuple& tuple, const Input& outer, const Input& inner,
          const ScoreColumns& scores, const TextReader& reader, PairTest& test, Searcher& searcher);

  // Before the held inner rows or the options change.
  void forget_inner_rows();
  // Before begin(), when only some of the outer rows are held: lets the search get ready.
  void announce(Quota quota, size_t queries_to_come);
  // `settled`, if given, are outer rows that need no more pairs.
  void begin(Range rows, Quota quota, const RowSet* settled, size_t queries_to_come);
  // Whether this pass gives each outer row's pairs in the order of the function's values, and then
  // of the inner rows. If not, it may also give more than the quota.
  bool keeps_order() const { return keeps_order_; }
  // Puts the next pair and its score into the scan tuple.
  std::optional<Match> next();
  // Frees what it has for the outer rows.
  void release();

 private:
  // In the order in which they run.
  enum class Source { kNullsFirst, kLoop, kSearch, kUnfinished, kNullsLast, kNone };

  // The loop's pairs come in no order, so none may count against a quota.
  bool is_unordered() const { return source_ == Source::kLoop && plan_.is_ranked(); }
  std::span<const PairLoop::Rule> rules() const;
  bool may_tie(double score) const;
  std::optional<search::Pair> next_from_loop();
  std::optional<search::Pair> next_from_search();
  void begin_search();
  bool begin_round();
  size_t first_depth() const;
  uint32_t k_for(size_t depth) const;
  size_t choose_rows();
  double computed_closeness() const;
  std::optional<Match> try_pair(const search::Pair& pair);

  const JoinPlan& plan_;
  const ScanTuple& tuple_;
  const Input& outer_;
  const Input& inner_;
  const ScoreColumns& scores_;
  const TextReader& reader_;
  PairTest& test_;
  Searcher& searcher_;

  Range rows_{};
  Quotas quotas_;
  Contenders contenders_;
  PairLoop loop_;
  Source source_ = Source::kNone;
  size_t next_rule_ = 0;
  bool loops_over_all_ = false;
  bool keeps_order_ = true;
  bool wants_ties_ = false;
  bool has_given_up_ = false;     // on searching deeper
  std::optional<double> cutoff_;  // none if there is nothing to search

  search::Batch batch_;
  size_t queries_to_come_ = 0;
  uint32_t tried_ = 0;  // of each row's pairs, in the earlier rounds
  RowSet wanted_;
  std::span<const search::Pair> pairs_;
};

}  // namespace pgk::postgres::join

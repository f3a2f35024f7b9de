// One search in one pass: the pairs of some held outer rows and the held inner rows that it finds,
// and that meet the conditions. Within it, a row is one of the search's entries.
#pragma once

#include "postgres/join/executor/key_ranks.h"
#include "postgres/join/executor/pair_loop.h"
#include "postgres/join/executor/pair_test.h"
#include "postgres/join/executor/row_cutoffs.h"
#include "postgres/join/executor/score_columns.h"
#include "postgres/join/executor/searcher.h"

namespace pgk::postgres::join {

struct Match {
  uint32_t outer;
  uint32_t inner;
  uint32_t rank;  // among the outer row's in this pass, from 1; only under a quota
  double score = search::kRejected;  // the search's, if the pass keeps order
};

class Matcher {
 public:
  Matcher(const JoinPlan& plan, const ScanTuple& tuple, const Entries& outer, const Entries& inner,
          const ScoreColumns& scores, TextReader& reader, PairTest& test);

  Searcher& searcher() { return searcher_; }
  void begin_run();
  // Before the held inner rows or the options change.
  void forget_inner_rows();
  // Before begin(), when only some of the outer rows are held: lets the search get ready.
  void announce(Quota quota, size_t queries_to_come);
  // `settled`, if given, are outer rows that need no more pairs.
  void begin(Range rows, Quota quota, const RowSet* settled, size_t queries_to_come);
  // Whether this pass gives each outer row's pairs in the order of the function's values, and then
  // of the inner rows. If not, it may also give more than the quota.
  bool keeps_order() const { return keeps_order_; }
  bool loops_over_all() const { return loops_over_all_; }
  // Puts the next pair and its score into the scan tuple.
  std::optional<Match> next();
  // Frees what it has for the outer rows.
  void release();

 private:
  // In the order in which they run.
  enum class Source { kNullsFirst, kLoop, kSearch, kUnfinished, kNullsLast, kNone };

  // The loop's pairs come in no order, so none may count against a quota.
  bool is_unordered() const {
    return plan_.is_ranked() &&
           (source_ == Source::kLoop || (key_ranks_ != nullptr && source_ != Source::kSearch));
  }
  bool is_overall() const {
    return plan_.ordering != SearchOrder::kNone && plan_.scope == Scope::kOverall;
  }
  bool may_be_best(double closeness) const {
    return !is_overall() || may_pass_bar(closeness, overall_.bar(), plan_.has_overall_ties);
  }
  bool admit_overall(double closeness);
  bool is_open(uint32_t row);
  void read_bound();
  void find_cutoffs();
  std::span<const PairLoop::Rule> rules() const;
  bool may_tie(double score) const;
  std::optional<search::Pair> next_from_loop();
  std::optional<search::Pair> next_from_search();
  void begin_search();
  bool begin_round();
  bool begin_round_of_level();
  std::optional<double> cutoff_of_level() const;
  size_t full_depth() const;
  size_t first_depth() const;
  uint32_t k_for(size_t depth) const;
  size_t choose_rows();
  double computed_closeness() const;
  bool passes(const search::Pair& pair);
  std::optional<Match> try_pair(const search::Pair& pair);
  std::optional<Match> try_bounded_pair(const search::Pair& pair);

  const JoinPlan& plan_;
  const ScanTuple& tuple_;
  const Entries outer_;
  const Entries inner_;
  const ScoreColumns& scores_;
  TextReader& reader_;
  PairTest& test_;
  Searcher searcher_;
  KeyRanks* const key_ranks_;  // only if it bounds the first sort key

  Range rows_{};
  Quotas quotas_;
  Contenders contenders_;
  Contenders overall_;  // of the whole run
  PairLoop loop_;
  Source source_ = Source::kNone;
  size_t next_rule_ = 0;
  bool loops_over_all_ = false;
  bool keeps_order_ = true;
  bool wants_ties_ = false;
  bool has_given_up_ = false;  // on searching deeper
  bool takes_nulls_ = false;
  bool knows_inner_range_ = false;
  RowCutoffs cutoffs_;  // with no levels if there is nothing to search
  size_t level_ = 0;

  search::Batch batch_;
  size_t queries_to_come_ = 0;
  uint32_t tried_ = 0;       // of each row's pairs, in the earlier rounds
  bool is_retried_ = false;  // whether the last pair was among them
  RowSet wanted_;
  std::span<const search::Pair> pairs_;
};

}  // namespace pgk::postgres::join

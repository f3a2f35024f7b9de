// Runs a Fuzzy Join: each batch of outer rows against each part of the inner rows, and then the
// rows that found no match.
#pragma once

#include "postgres/join/executor/matcher.h"
#include "postgres/join/executor/ranker.h"
#include "postgres/join/executor/recheck.h"

namespace pgk::postgres::join {

class Join {
 public:
  explicit Join(CustomScanState& node);
  Join(const Join&) = delete;

  // Puts the next joined row into the scan tuple, if there is one.
  bool next();
  // Once the children know the parameters that have changed.
  void rescan(const Bitmapset* changed);
  void end();

  const JoinPlan& plan() const { return plan_; }
  const SearchTotals& totals() const { return searcher_.totals(); }
  int64 passes() const { return passes_; }
  size_t peak_bytes() const { return peak_bytes_; }

 private:
  enum class Stage {
    kStart,
    kBatch,
    kPairs,
    kRanked,
    kRecheck,
    kUnmatchedOuter,
    kUnmatchedInner,
    kDone
  };

  void start();
  RankRange evaluate_range() const;
  void read_inner_part();
  void return_to_first_part();
  void read_batch();
  void begin_batch();
  Quota quota() const;
  size_t outer_rows_to_come() const;
  void begin_pass();
  void end_pass();
  void end_batches();
  void finish();
  void enter(Stage stage);

  bool next_pair();
  bool next_ranked();
  bool next_rechecked();
  bool next_unmatched_outer();
  bool next_unmatched_inner();
  void compute_outputs() const;
  bool accept(uint32_t outer_row);
  void show_unmatched(SideIndex side, size_t row) const;
  bool can_keep_inner_rows(const Bitmapset* changed) const;

  const JoinPlan plan_;
  ScanTuple tuple_;
  std::array<PlanState*, 2> children_;
  const Scoring scoring_;
  TextReader reader_;
  Input outer_;
  Input inner_;
  Searcher searcher_;
  Matcher matcher_;
  Ranker ranker_;
  const Recheck recheck_;
  ExprState* const gate_;
  ExprState* const limit_;
  ExprState* const offset_;
  List* const outputs_;
  ExprState* const output_filter_;
  const bool shows_unmatched_score_;

  Stage stage_ = Stage::kStart;
  size_t next_row_ = 0;  // of the stages that go through held rows
  RankRange range_;
  bool can_pair_ = false;
  bool has_inner_rows_ = false;
  bool is_inner_whole_ = true;  // it fits in one part
  size_t batch_rows_ = 0;
  RowSet matched_outer_;
  RowSet matched_inner_;

  int64 passes_ = 0;
  size_t peak_bytes_ = 0;
};

}  // namespace pgk::postgres::join

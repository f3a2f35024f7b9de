// Runs a Fuzzy Join. It reads the outer rows in batches, and joins a stretch of a batch at a time:
// by a search of each part of the inner rows, by a head start, or by PostgreSQL's nested loop.
#pragma once

#include "postgres/join/executor/head_start.h"
#include "postgres/join/executor/matchers.h"
#include "postgres/join/executor/nested_loop.h"
#include "postgres/join/executor/race.h"
#include "postgres/join/executor/ranker.h"
#include "postgres/join/executor/recheck.h"
#include "postgres/join/executor/team.h"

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

  // Whether that row has passed all of the join's conditions.
  bool is_filtered() const { return stage_ == Stage::kNestedLoop; }

  const JoinPlan& plan() const { return plan_; }
  Team& team() { return team_; }
  // With those of its workers.
  SearchTotals totals() const;

 private:
  enum class Stage {
    kStart,
    kBatch,
    kStretch,
    kNestedLoop,
    kHeadStart,
    kPairs,
    kRanked,
    kOnlyMatches,
    kRecheck,
    kUnmatchedOuter,
    kUnmatchedInner,
    kDone
  };

  // In join.cpp: a run, from its start to its end.
  bool advance();
  void start();
  RankRange evaluate_range() const;
  void begin_pass();
  void end_pass();
  void read_next_part(bool will_return);
  void return_to_first_part();
  void end_batches();
  void finish();
  void forget_inner_rows();
  bool can_keep_inner_rows(const Bitmapset* changed) const;

  // In stretches.cpp: how many outer rows to take next, and how to join them.
  void begin_batch();
  void begin_with_team();
  size_t batch_rows() const;
  size_t rows_to_share_a_search() const;
  size_t outer_rows_to_come();
  void begin_stretch();
  void take_stretch(size_t rows, Stage stage);
  Race::Outlook outlook() const;
  bool begin_head_start();
  void end_head_start();
  bool read_inner_rows_for_race();
  void enlarge_batch();
  void begin_search(size_t rows);
  void gather_only_matches();
  Quota quota() const;

  // In join_rows.cpp: the stages that give rows.
  bool next_from_nested_loop() const;
  bool next_of_head_start();
  bool next_pair();
  bool next_ranked();
  bool next_only_match();
  bool next_rechecked();
  bool next_unmatched_outer(uint32_t end);
  bool next_unmatched_inner();
  void compute_outputs() const;
  bool accept(uint32_t outer_row);
  void show_unmatched(SideIndex side, size_t row) const;

  const JoinPlan plan_;
  ScanTuple tuple_;
  std::array<PlanState*, 2> children_;
  const ScoreColumns scores_;
  const std::span<TextReader> readers_;
  Input outer_;
  Input inner_;
  JoinMemory memory_;
  const RowOrder order_;
  InnerSide parts_;
  Team team_;
  PairTest test_;
  Matchers matchers_;
  HeadStart head_start_;
  NestedLoop loop_;
  Race race_;
  Ranker ranker_;
  const Recheck recheck_;
  ExprState* const gate_;
  ExprState* const limit_;
  ExprState* const offset_;
  List* const outputs_;
  ExprState* const output_filter_;
  const bool shows_score_;
  const bool filters_by_score_;

  Stage stage_ = Stage::kStart;
  RankRange range_;
  bool can_pair_ = false;
  bool is_racing_ = false;
  bool only_loops_ = false;
  bool is_rescanned_ = false;
  Range stretch_{};
  uint32_t next_row_ = 0;  // of the stages that go through held rows
  RowSet matched_outer_;
  RowSet matched_inner_;
  GrowingArray<search::Pair> only_matches_;  // for each row of the stretch

  int64 passes_ = 0;
  size_t peak_bytes_ = 0;
};

}  // namespace pgk::postgres::join

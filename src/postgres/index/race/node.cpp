#include "postgres/index/race/node.h"

#include "index/row_set.h"
#include "postgres/index/postings.h"
#include "postgres/index/race/finalists.h"
#include "postgres/index/race/ranking.h"
#include "postgres/index/race/referee.h"
#include "postgres/index/turn.h"
#include "postgres/scores/functions.h"
#include "postgres/support/nodes.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::fuzzy {
namespace {

using Seconds = std::chrono::duration<double>;

Clock::time_point later_by(Clock::time_point time, double seconds) {
  return time + std::chrono::duration_cast<Clock::duration>(Seconds(seconds));
}

double seconds_since(Clock::time_point start) { return Seconds(Clock::now() - start).count(); }

Items<List> private_lists_of(const ScanState* node) {
  return Items<List>(reinterpret_cast<const CustomScan*>(node->ps.plan)->custom_private);
}

int setting_of(const ScanState* node, RaceSetting setting) {
  return list_nth_int(private_lists_of(node)[0], setting);
}

Finalists* make_finalists(const ScanState* node, PlanState* rival) {
  List* const clauses = private_lists_of(node)[1];
  if (clauses == NIL) return nullptr;
  return create<Finalists>(static_cast<size_t>(setting_of(node, kLimit)), ExecGetResultType(rival),
                           clauses);
}

// The table's row behind what a scan has just returned.
TupleTableSlot* row_behind(const PlanState* scan) { return scan->ps_ExprContext->ecxt_scantuple; }

// A child is rescanned only once a run needs it.
struct Runner {
  PlanState* scan;
  bool is_spent = false;

  bool advance() {
    if (std::exchange(is_spent, false) && scan->chgParam == nullptr) ExecReScan(scan);
    const TupleTableSlot* const slot = ExecProcNode(scan);
    return slot != nullptr && !TTS_EMPTY(slot);
  }
};

// What has destructors.
struct Rows {
  index::RowSet given;
  Ranking ranking;
};

class Race {
 public:
  Race(ScanState* node, PlanState* index, PlanState* rival, Rows* rows)
      : node_(node),
        index_{index},
        rival_{rival},
        rows_(rows),
        finalists_(make_finalists(node, rival)),
        order_(setting_of(node, kOrderFunction) == kNoOrder
                   ? nullptr
                   : &score_function(setting_of(node, kOrderFunction))),
        null_score_(setting_of(node, kAreNullsFirst) != 0 ? index::kNullFirstScore
                                                          : index::kNullLastScore),
        referee_(1e-6 * setting_of(node, kHeadStartMicroseconds)) {}

  int64 rival_wins() const { return rival_wins_; }

  void restart() {
    index_.is_spent = rival_.is_spent = true;
    stage_ = Stage::kNotBegun;
  }

  // Puts the next row in the node's scan slot, if there is one.
  bool advance() {
    if (stage_ == Stage::kNotBegun) begin_run();
    // A row that was changed meanwhile is being tested again, which either child can do.
    if (node_->ps.state->es_epq_active != nullptr) return index_.advance() && take_from_index();
    while (stage_ == Stage::kRacing) {
      referee_.expect_rival(least_for_rival());
      if (referee_.index_turn() > 0 ? run_index() : run_rival()) return true;
    }
    return stage_ == Stage::kRanked && take_ranked();
  }

 private:
  enum class Stage { kNotBegun, kRacing, kRanked, kOver };

  IndexScanState* index_scan() const { return reinterpret_cast<IndexScanState*>(index_.scan); }

  void begin_run() {
    stage_ = Stage::kRacing;
    referee_.begin_run();
    rows_tried_ = rows_passed_ = 0;
    rows_->given.clear();
    rows_->ranking.reset(std::max(work_mem * kKiB, kMiB) / sizeof(index::Hit));
    if (finalists_ != nullptr) finalists_->clear();
  }

  // That many rows pass the filter is believed only if the planner and the index's rows both say
  // so. One row says nothing, since it may be the probe's own.
  double least_for_rival() const {
    constexpr double kToRead = 30e-9;
    constexpr double kToScore = 100e-9;
    const double all = setting_of(node_, kTableRows);
    const double as_seen = rows_passed_ > 1 ? all * (rows_passed_ - 1) / rows_tried_ : 0;
    const double passing = std::min<double>(as_seen, setting_of(node_, kRowsPassing));
    return kToRead * (setting_of(node_, kDoesRivalReadAll) != 0 ? all : passing) +
           kToScore * passing;
  }

  // A scan that does not visit the table knows a row by the place that indexes have for it, and any
  // other by the place of its version. Either place is that row's alone.
  void note_given(index::Row row) {
    call_cpp([&] { rows_->given.add(row); });
  }
  bool is_given(index::Row row) {
    return call_cpp([&] { return rows_->given.contains(row); });
  }
  index::Row row_of_rival() const {
    if (!IsA(rival_.scan, IndexOnlyScanState)) return row_of(row_behind(rival_.scan)->tts_tid);
    return row_of(reinterpret_cast<IndexOnlyScanState*>(rival_.scan)->ioss_ScanDesc->xs_heaptid);
  }

  // Each of these two takes a turn, and returns whether it ended with a row.
  bool run_index() {
    const Clock::time_point start = Clock::now();
    turn_ = {later_by(start, referee_.index_turn())};
    set_turn(index_scan(), &turn_);
    index_scan()->iss_ReachedEnd = false;
    const bool has_row = index_.advance();
    referee_.charge_index(seconds_since(start), has_row || !turn_.is_over);
    rows_tried_ += static_cast<double>(turn_.rows);
    rows_passed_ += has_row ? 1 : 0;
    if (!has_row) {
      if (!turn_.is_over) stage_ = Stage::kOver;
      return false;
    }
    const index::Row version = row_of(row_behind(index_.scan)->tts_tid);
    if (order_ == nullptr && (is_given(version) || is_given(turn_.last_row))) return false;
    note_given(version);
    if (turn_.last_row != version) note_given(turn_.last_row);
    return take_from_index();
  }

  bool run_rival() {
    constexpr int kRowsBetweenLooks = 16;  // at the clock
    const Clock::time_point start = Clock::now();
    const Clock::time_point end = later_by(start, referee_.rival_turn());
    bool has_more = true;
    bool has_row = false;
    for (int rows = 1; !has_row && (rows % kRowsBetweenLooks != 0 || Clock::now() < end); ++rows) {
      has_more = rival_.advance();
      if (!has_more) break;
      if (order_ == nullptr) {
        has_row = take(row_of_rival());
      } else {
        rank_row_of_rival();
      }
    }
    referee_.credit_rival(seconds_since(start));
    if (has_more) return has_row;
    referee_.note_rival_finished();
    ++rival_wins_;
    if (finalists_ != nullptr) {
      for (const Finalists::Finalist& finalist : finalists_->all()) rank(finalist.hit);
    }
    rows_->ranking.finish();
    stage_ = Stage::kRanked;
    return false;
  }

  void rank_row_of_rival() {
    bool is_null = false;
    const Datum key = slot_getattr(rival_.scan->ps_ResultTupleSlot, 1, &is_null);
    const index::Hit hit{is_null ? null_score_ : order_->closeness_of(key), row_of_rival()};
    if (finalists_ == nullptr) return rank(hit);
    // Comparing may expand a compressed value.
    MemoryContext caller =
        MemoryContextSwitchTo(rival_.scan->ps_ExprContext->ecxt_per_tuple_memory);
    finalists_->offer(hit, rival_.scan->ps_ResultTupleSlot);
    MemoryContextSwitchTo(caller);
  }

  void rank(const index::Hit& hit) {
    call_cpp([&] { rows_->ranking.add(hit); });
  }

  bool take_ranked() {
    Ranking& ranking = rows_->ranking;
    while (true) {
      CHECK_FOR_INTERRUPTS();
      if (const std::optional<index::Row> best = ranking.take_best()) {
        if (take(*best)) return true;
      } else if (!ranking.has_dropped_some()) {
        return false;
      } else {
        // The planner expected far fewer rows to be wanted.
        ranking.reset(2 * ranking.capacity());
        for (rival_.is_spent = true; rival_.advance();) {
          if (!is_given(row_of_rival())) rank_row_of_rival();
        }
        ranking.finish();
      }
    }
  }

  bool take_from_index() {
    const TupleTableSlot* const row = row_behind(index_.scan);
    TupleTableSlot* const own = ExecCopySlot(node_->ss_ScanTupleSlot, row_behind(index_.scan));
    own->tts_tid = row->tts_tid;
    own->tts_tableOid = row->tts_tableOid;
    return true;
  }

  // Unless it has been given.
  bool take(index::Row row) {
    if (is_given(row)) return false;
    note_given(row);
    Relation table = node_->ss_currentRelation;
    Snapshot snapshot = node_->ps.state->es_snapshot;
    ItemPointerData place = place_of(row);
    const auto fetch = [&] {
      return table_tuple_fetch_row_version(table, &place, snapshot, node_->ss_ScanTupleSlot);
    };
    // The second call finds the version that the snapshot sees.
    if (fetch() || (table_index_fetch_tuple_check(table, &place, snapshot, nullptr) && fetch()))
      return true;
    elog(ERROR, "a row of \"%s\" has vanished during a scan", RelationGetRelationName(table));
  }

  ScanState* node_;
  Runner index_;
  Runner rival_;
  Rows* rows_;
  Finalists* finalists_;        // if not null, only these are ranked
  const ScoreFunction* order_;  // null if there is none
  double null_score_;
  Referee referee_;
  Turn turn_{};
  Stage stage_ = Stage::kNotBegun;
  double rows_tried_ = 0;  // by the index, in this run
  double rows_passed_ = 0;
  int64 rival_wins_ = 0;
};

struct NodeState {
  CustomScanState custom;
  Race* race;
};

Race& race_of(CustomScanState* node) { return *reinterpret_cast<NodeState*>(node)->race; }

void begin(CustomScanState* node, EState* state, int flags) {
  use_table_slot(&node->ss, state);
  for (Plan* const child :
       Items<Plan>(reinterpret_cast<CustomScan*>(node->ss.ps.plan)->custom_plans))
    node->custom_ps = lappend(node->custom_ps, ExecInitNode(child, state, flags));
  Rows* const rows = call_cpp([] { return new Rows; });
  at_reset(state->es_query_cxt, [rows] { delete rows; });
  const Items<PlanState> children(node->custom_ps);
  reinterpret_cast<NodeState*>(node)->race =
      create<Race>(&node->ss, children[0], children[1], rows);
}

TupleTableSlot* execute(CustomScanState* node) {
  if (!race_of(node).advance()) return ExecClearTuple(node->ss.ss_ScanTupleSlot);
  PlanState& own = node->ss.ps;
  if (own.ps_ProjInfo == nullptr) return node->ss.ss_ScanTupleSlot;
  ResetExprContext(own.ps_ExprContext);
  own.ps_ExprContext->ecxt_scantuple = node->ss.ss_ScanTupleSlot;
  return ExecProject(own.ps_ProjInfo);
}

void rescan(CustomScanState* node) {
  for (PlanState* const child : Items<PlanState>(node->custom_ps)) {
    if (node->ss.ps.chgParam != nullptr) UpdateChangedParamSet(child, node->ss.ps.chgParam);
  }
  ExecClearTuple(node->ss.ss_ScanTupleSlot);
  race_of(node).restart();
}

void end(CustomScanState* node) {
  for (PlanState* const child : Items<PlanState>(node->custom_ps)) ExecEndNode(child);
}

void explain(CustomScanState* node, List* /*ancestors*/, ExplainState* state) {
  if (state->analyze)
    ExplainPropertyInteger("Finished Without the Index", nullptr, race_of(node).rival_wins(),
                           state);
}

constexpr CustomExecMethods kExecutorMethods{.CustomName = kRaceName,
                                             .BeginCustomScan = at_border<begin>,
                                             .ExecCustomScan = at_border<execute>,
                                             .EndCustomScan = at_border<end>,
                                             .ReScanCustomScan = at_border<rescan>,
                                             .ExplainCustomScan = at_border<explain>};

}  // namespace

const CustomScanMethods kRaceMethods{kRaceName,
                                     at_border<create_scan_state<NodeState, kExecutorMethods>>};

}  // namespace pgk::postgres::fuzzy

#include "postgres/join/executor/nested_loop.h"

#include "postgres/support/border.h"

namespace pgk::postgres::join {
namespace {

struct OuterRowsState {
  CustomScanState scan;
  const HeldRows* rows;
  Range to_give;
};

// ExecScan() would not do, since this may run after a concurrent update.
TupleTableSlot* execute(CustomScanState* node) {
  auto& state = *reinterpret_cast<OuterRowsState*>(node);
  TupleTableSlot* const row = ExecClearTuple(node->ss.ss_ScanTupleSlot);
  if (state.to_give.empty()) return nullptr;
  CHECK_FOR_INTERRUPTS();
  state.rows->show(state.to_give.begin++, row->tts_values, row->tts_isnull);
  ExecStoreVirtualTuple(row);
  const PlanState& self = node->ss.ps;
  if (self.ps_ProjInfo == nullptr) return row;
  ResetExprContext(self.ps_ExprContext);
  self.ps_ExprContext->ecxt_scantuple = row;
  return ExecProject(self.ps_ProjInfo);
}

constexpr CustomExecMethods kExecutorMethods{
    .CustomName = kOuterRowsName,
    .BeginCustomScan = [](CustomScanState* /*node*/, EState* /*query*/, int /*flags*/) {},
    .ExecCustomScan = at_border<execute>,
    .EndCustomScan = [](CustomScanState* /*node*/) {},
    .ReScanCustomScan = [](CustomScanState* /*node*/) {}};

}  // namespace

const CustomScanMethods kOuterRowsMethods{
    kOuterRowsName, at_border<create_scan_state<OuterRowsState, kExecutorMethods>>};

NestedLoop::NestedLoop(const CustomScanState& node, const JoinPlan& plan, const ScanTuple& tuple,
                       const HeldRows& outer)
    : columns_(plan.loop_columns), tuple_(tuple) {
  if (list_length(node.custom_ps) <= kNestedLoop) return;
  loop_ = Items<PlanState>(node.custom_ps)[kNestedLoop];
  // Conditions on no row put a Result above the loop, or above its outer side.
  PlanState* below = loop_;
  for (; !IsA(below, CustomScanState); below = outerPlanState(below)) {
    if (IsA(below, NestLoopState)) probe_ = innerPlan(below->plan);
  }
  auto& source = *reinterpret_cast<OuterRowsState*>(below);
  source.rows = &outer;
  rows_to_give_ = &source.to_give;
}

Cost NestedLoop::cost_for_each_row() const {
  return probe_ != nullptr ? probe_->total_cost : loop_->plan->total_cost / loop_->plan->plan_rows;
}

void NestedLoop::begin(Range rows) {
  if (std::exchange(has_run_, true)) ExecReScan(loop_);
  *rows_to_give_ = rows;
}

bool NestedLoop::next() const {
  tuple_.next_row();
  TupleTableSlot* const row = ExecProcNode(loop_);
  if (TupIsNull(row)) return false;
  slot_getallattrs(row);
  for (int i = 0; i < list_length(columns_); ++i)
    tuple_.set(list_nth_int(columns_, i), {row->tts_values[i], row->tts_isnull[i]});
  return true;
}

}  // namespace pgk::postgres::join

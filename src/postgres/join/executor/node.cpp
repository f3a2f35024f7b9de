#include "postgres/join/executor/node.h"

#include "postgres/join/executor/explain.h"

namespace pgk::postgres::join {
namespace {

struct NodeState {
  CustomScanState scan;
  Join* join;
  // The rows so far, if it is likely to be asked for the same ones again.
  Tuplestorestate* kept;
  TupleTableSlot* kept_row;
};

NodeState& state_of(CustomScanState* node) { return *reinterpret_cast<NodeState*>(node); }

void start_keeping(NodeState& state) {
  if (!state.join->plan().is_repeatable) return;
  PlanState& node = state.scan.ss.ps;
  MemoryContext caller = MemoryContextSwitchTo(node.state->es_query_cxt);
  if (state.kept_row == nullptr)
    state.kept_row =
        ExecInitExtraTupleSlot(node.state, ExecGetResultType(&node), &TTSOpsMinimalTuple);
  state.kept = tuplestore_begin_heap(false, false, work_mem);
  MemoryContextSwitchTo(caller);
}

void stop_keeping(NodeState& state) {
  if (state.kept == nullptr) return;
  ExecClearTuple(state.kept_row);
  tuplestore_end(std::exchange(state.kept, nullptr));
}

void begin(CustomScanState* node, EState* query, int flags) {
  PlanState& self = node->ss.ps;
  for (Plan* const child : Items<Plan>(reinterpret_cast<CustomScan*>(self.plan)->custom_plans)) {
    node->custom_ps =
        lappend(node->custom_ps,
                ExecInitNode(child, query,
                             flags & ~(EXEC_FLAG_REWIND | EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK)));
  }
  // The scan tuple is written in place, so no other node may have it.
  if (self.ps_ProjInfo == nullptr) {
    ExecInitResultSlot(&self, &TTSOpsVirtual);
    ExecAssignProjectionInfo(&self, node->ss.ss_ScanTupleSlot->tts_tupleDescriptor);
  }
  state_of(node).join = create<Join>(*node);
  if ((flags & EXEC_FLAG_REWIND) != 0) start_keeping(state_of(node));
}

TupleTableSlot* next_row(Join& join, PlanState& self) {
  while (join.next()) {
    if (join.is_filtered() || ExecQual(self.qual, self.ps_ExprContext))
      return ExecProject(self.ps_ProjInfo);
    InstrCountFiltered1(&self, 1);
  }
  return nullptr;
}

// ExecScan() would not do. After a concurrent update it would recheck a tuple of this node's own,
// where a join must run its children again.
TupleTableSlot* execute(CustomScanState* node) {
  NodeState& state = state_of(node);
  PlanState& self = node->ss.ps;
  if (state.kept != nullptr && !tuplestore_ateof(state.kept) &&
      tuplestore_gettupleslot(state.kept, true, false, state.kept_row)) {
    return ExecCopySlot(self.ps_ResultTupleSlot, state.kept_row);
  }
  TupleTableSlot* const row = next_row(*state.join, self);
  if (state.kept != nullptr && row != nullptr) tuplestore_puttupleslot(state.kept, row);
  return row;
}

void rescan(CustomScanState* node) {
  NodeState& state = state_of(node);
  Bitmapset* const changed = node->ss.ps.chgParam;
  if (changed == nullptr && state.kept != nullptr) return tuplestore_rescan(state.kept);
  stop_keeping(state);
  if (changed == nullptr) {
    start_keeping(state);
  } else {
    // PostgreSQL tells only a node's ordinary children.
    for (PlanState* const child : Items<PlanState>(node->custom_ps))
      UpdateChangedParamSet(child, changed);
  }
  state.join->rescan(changed);
}

void end(CustomScanState* node) {
  stop_keeping(state_of(node));
  state_of(node).join->end();
  for (PlanState* const child : Items<PlanState>(node->custom_ps)) ExecEndNode(child);
}

void explain(CustomScanState* node, List* ancestors, ExplainState* output) {
  explain_join(*state_of(node).join, &node->ss.ps, ancestors, output);
}

Size estimate_shared(CustomScanState* /*node*/, ParallelContext* context) {
  return Team::state_bytes(context->nworkers);
}

void found_team(CustomScanState* node, ParallelContext* context, void* shared) {
  state_of(node).join->team().found(shared, *context);
}

void restart_team(CustomScanState* node, ParallelContext* /*context*/, void* /*shared*/) {
  state_of(node).join->team().begin_again();
}

void join_team(CustomScanState* node, shm_toc* /*contents*/, void* shared) {
  state_of(node).join->team().join(shared);
}

void disband_team(CustomScanState* node) { state_of(node).join->team().disband(); }

constexpr CustomExecMethods kExecutorMethods{.CustomName = kNodeName,
                                             .BeginCustomScan = at_border<begin>,
                                             .ExecCustomScan = at_border<execute>,
                                             .EndCustomScan = at_border<end>,
                                             .ReScanCustomScan = at_border<rescan>,
                                             .EstimateDSMCustomScan = at_border<estimate_shared>,
                                             .InitializeDSMCustomScan = at_border<found_team>,
                                             .ReInitializeDSMCustomScan = at_border<restart_team>,
                                             .InitializeWorkerCustomScan = at_border<join_team>,
                                             .ShutdownCustomScan = at_border<disband_team>,
                                             .ExplainCustomScan = at_border<explain>};

}  // namespace

const CustomScanMethods kScanMethods{kNodeName,
                                     at_border<create_scan_state<NodeState, kExecutorMethods>>};

}  // namespace pgk::postgres::join

// The tuple that all of the node's expressions read: outer columns, inner columns, scores, outputs.
#pragma once

#include "postgres/join/join_plan.h"
#include "postgres/support/nodes.h"

namespace pgk::postgres::join {

class ScanTuple {
 public:
  ScanTuple(CustomScanState& node, const JoinPlan& plan)
      : node_(&node.ss.ps),
        context_(node_->ps_ExprContext),
        slot_(node.ss.ss_ScanTupleSlot),
        score_count_(plan.score_count()) {
    for (const SideIndex side : {kOuter, kInner}) {
      const Plan* const child = Items<PlanState>(node.custom_ps)[side]->plan;
      starts_[side + 1] = starts_[side] + list_length(child->targetlist);
    }
  }

  // PostgreSQL empties the slot at a rescan. From then on its values are written in place.
  void prepare() {
    ExecStoreAllNullTuple(slot_);
    context_->ecxt_scantuple = slot_;
  }

  PlanState* node() const { return node_; }
  ExprContext* context() const { return context_; }
  TupleDesc description() const { return slot_->tts_tupleDescriptor; }

  int start(SideIndex side) const { return starts_[side]; }
  int width(SideIndex side) const { return starts_[side + 1] - starts_[side]; }
  int first_score() const { return starts_[2]; }
  int first_output() const { return first_score() + score_count_; }

  // Then equal scores give it equal values.
  bool reads_only_scores(List* expression) const {
    const auto reads_more = [&](Node* node) {
      const auto* const column = PGK_AS(Var, node);
      return column != nullptr
                 ? column->varattno <= first_score() || column->varattno > first_output()
                 : IsA(node, Param) || IsA(node, SubPlan);
    };
    return !contains(expression, reads_more) && !contain_mutable_functions(as_node(expression));
  }

  Datum* values(SideIndex side) const { return slot_->tts_values + start(side); }
  bool* nulls(SideIndex side) const { return slot_->tts_isnull + start(side); }
  NullableDatum get(int column) const {
    return {slot_->tts_values[column], slot_->tts_isnull[column]};
  }
  void set(int column, NullableDatum value) const {
    slot_->tts_values[column] = value.value;
    slot_->tts_isnull[column] = value.isnull;
  }
  // Makes a side NULL, and the scores and the outputs too.
  void blank(SideIndex side) const {
    std::fill_n(nulls(side), width(side), true);
    std::fill(slot_->tts_isnull + first_score(), slot_->tts_isnull + slot_->tts_nvalid, true);
  }

  ExprState* compile(void* expression) const {
    return ExecInitExpr(static_cast<Expr*>(expression), node_);
  }
  List* compile_each(List* expressions) const { return ExecInitExprList(expressions, node_); }
  ExprState* compile_filter(List* conditions) const { return ExecInitQual(conditions, node_); }

  bool passes(ExprState* filter) const { return ExecQual(filter, context_); }
  // The value lasts until next_row().
  NullableDatum evaluate(ExprState* expression) const {
    NullableDatum result;
    result.value = ExecEvalExprSwitchContext(expression, context_, &result.isnull);
    return result;
  }
  void next_row() const {
    CHECK_FOR_INTERRUPTS();
    if (!context_->ecxt_per_tuple_memory->isReset) ResetExprContext(context_);
  }

 private:
  PlanState* node_;
  ExprContext* context_;
  TupleTableSlot* slot_;
  int score_count_;
  std::array<int, 3> starts_{};
};

}  // namespace pgk::postgres::join

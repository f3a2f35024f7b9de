#include "postgres/functions/top_k/aggregate_call.h"

#include "postgres/support/nodes.h"

namespace pgk::postgres {
namespace {

bool has_transition_function(const WindowFunc& call, Oid function) {
  if (!call.winagg) return false;
  HeapTuple row = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(call.winfnoid));
  if (!HeapTupleIsValid(row)) elog(ERROR, "cache lookup failed for aggregate %u", call.winfnoid);
  const bool has = reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(row))->aggtransfn == function;
  ReleaseSysCache(row);
  return has;
}

// A window does not say which of its calls a transition is for. But `transition` lies in its array
// of aggregates, whose order is the calls'. The elements' type is private, so this counts the
// copies of `transition` that come before it.
int earlier_calls(const WindowAggState& window, const FmgrInfo& transition) {
  int count = 0;
  for (const char* place = reinterpret_cast<const char*>(window.peragg);
       place < reinterpret_cast<const char*>(&transition); place += alignof(FmgrInfo)) {
    count += memcmp(place, &transition, offsetof(FmgrInfo, fn_nargs)) == 0 ? 1 : 0;
  }
  return count;
}

const WindowFunc& window_call(const WindowAggState& window, const FmgrInfo& transition) {
  int to_skip = earlier_calls(window, transition);
  int next_number = 0;
  for (const auto* call : Items<WindowFuncExprState>(window.funcs)) {
    if (call->wfuncno != next_number) continue;  // equal to an earlier call, whose state it shares
    ++next_number;
    if (has_transition_function(*call->wfunc, transition.fn_oid) && to_skip-- == 0)
      return *call->wfunc;
  }
  elog(ERROR, "could not find the call of a window aggregate");
}

}  // namespace

Oid argument_collation(FunctionCallInfo fcinfo, int argument) {
  if (const auto* window = PGK_AS(WindowAggState, fcinfo->context))
    return exprCollation(Items<Node>(window_call(*window, *fcinfo->flinfo).args)[argument]);
  const Expr* const value = Items<TargetEntry>(AggGetAggref(fcinfo)->args)[argument]->expr;
  return exprCollation(reinterpret_cast<const Node*>(value));
}

double rows_in_hashed_group(FunctionCallInfo fcinfo) {
  const auto* const state = PGK_AS(AggState, fcinfo->context);
  if (state == nullptr || state->num_hashes == 0) return 0;
  const Plan* const plan = state->ss.ps.plan;
  return plan->lefttree->plan_rows / std::max(plan->plan_rows, 1.0);
}

}  // namespace pgk::postgres

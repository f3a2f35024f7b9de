#include "postgres/functions/top_k/aggregate_call.h"

#include <set>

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

Collations collations_of(const WindowFuncExprState* call) {
  const Items<Node> arguments(call->wfunc->args);
  return {exprCollation(arguments[0]), exprCollation(arguments[1])};
}

// A window does not say which of its calls a transition is for. These are all that it could be.
List* calls_like(const WindowAggState& window, FunctionCallInfo fcinfo) {
  List* calls = NIL;
  int next_number = 0;
  for (auto* call : Items<WindowFuncExprState>(window.funcs)) {
    if (call->wfuncno != next_number) continue;  // equal to an earlier call, whose state it shares
    ++next_number;
    const auto has_type = [&](int i) {
      return exprType(Items<Node>(call->wfunc->args)[i]) ==
             get_fn_expr_argtype(fcinfo->flinfo, i + 1);
    };
    if (has_transition_function(*call->wfunc, fcinfo->flinfo->fn_oid) &&
        call->wfunc->inputcollid == PG_GET_COLLATION() && has_type(0) && has_type(1))
      calls = lappend(calls, call);
  }
  return calls;
}

bool takes_current_row(const WindowAggState& window, const WindowFuncExprState& call) {
  if (call.aggfilter == nullptr) return true;
  if (contain_volatile_functions(as_node(call.wfunc->aggfilter))) {
    ereport(ERROR, errcode(ERRCODE_INDETERMINATE_COLLATION),
            errmsg("could not determine collations under a volatile FILTER"),
            errhint("Compute the condition in a subquery."));
  }
  bool is_null = false;
  return DatumGetBool(ExecEvalExprSwitchContext(call.aggfilter, window.tmpcontext, &is_null)) &&
         !is_null;
}

// A row goes to the calls in their order, so a first transition is for the first call that takes
// the row and has had none.
const WindowFuncExprState* begin_call(const WindowAggState& window, List* calls) {
  static std::set<void*> begun;
  for (auto* call : Items<WindowFuncExprState>(calls)) {
    if (begun.contains(call) || !takes_current_row(window, *call)) continue;
    at_reset(window.ss.ps.state->es_query_cxt, [call] { begun.erase(call); });
    begun.insert(call);
    return call;
  }
  elog(ERROR, "could not find the call of a window aggregate");
}

}  // namespace

Collations argument_collations(FunctionCallInfo fcinfo) {
  if (const auto* window = PGK_AS(WindowAggState, fcinfo->context)) {
    List* const calls = calls_like(*window, fcinfo);
    const Items<WindowFuncExprState> alike(calls);
    for (const auto* call : alike) {
      if (collations_of(call) != collations_of(alike[0]))
        return collations_of(begin_call(*window, calls));
    }
    return collations_of(alike[0]);
  }
  const Items<TargetEntry> arguments(AggGetAggref(fcinfo)->args);
  return {exprCollation(as_node(arguments[0]->expr)), exprCollation(as_node(arguments[1]->expr))};
}

double rows_in_hashed_group(FunctionCallInfo fcinfo) {
  const auto* const state = PGK_AS(AggState, fcinfo->context);
  if (state == nullptr || state->num_hashes == 0) return 0;
  const Plan* const plan = state->ss.ps.plan;
  return plan->lefttree->plan_rows / std::max(plan->plan_rows, 1.0);
}

}  // namespace pgk::postgres

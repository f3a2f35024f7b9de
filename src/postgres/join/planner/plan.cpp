#include "postgres/join/planner/plan.h"

#include "postgres/join/executor/node.h"
#include "postgres/join/planner/costs.h"
#include "postgres/join/planner/row_identity.h"
#include "postgres/support/border.h"
#include "postgres/support/nodes.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::join {
namespace {

// The first of `known` that is the same column or placeholder.
Node* find_spelling(Node* node, List* known) {
  const auto* const column = PGK_AS(Var, node);
  const auto* const placeholder = PGK_AS(PlaceHolderVar, node);
  if (column == nullptr && placeholder == nullptr) return nullptr;
  for (Node* const other : Items<Node>(known)) {
    if (const auto* const same = PGK_AS(Var, other); same != nullptr && column != nullptr) {
      if (same->varno == column->varno && same->varattno == column->varattno) return other;
    } else if (const auto* const held = PGK_AS(PlaceHolderVar, other)) {
      if (placeholder != nullptr && held->phid == placeholder->phid) return other;
    }
  }
  return nullptr;
}

// From version 16 on, a column is marked differently below and above an outer join, yet the scan
// tuple has one place for it. So it is spelt everywhere as it is above.
class Spelling {
 public:
  Spelling(List* target, List* columns) : known_(list_copy(target)) {
    // A placeholder that this join computes brings its own columns, so the list grows.
    for (int i = 0; i < list_length(known_); ++i) {
      const auto* const placeholder = PGK_AS(PlaceHolderVar, list_nth(known_, i));
      if (placeholder == nullptr || find_spelling(as_node(placeholder), columns) != nullptr)
        continue;
      known_ = list_concat(known_,
                           pull_var_clause(as_node(placeholder->phexpr), PVC_INCLUDE_PLACEHOLDERS));
    }
    known_ = list_concat(known_, columns);
  }

  List* apply(List* expressions) const {
    return reinterpret_cast<List*>(respell(as_node(expressions)));
  }

 private:
  Node* respell(Node* node) const {
    if (Node* const spelling = find_spelling(node, known_)) return copy_of(spelling);
    return map_children(node, [&](Node* child) { return respell(child); });
  }

  List* known_;
};

// As PostgreSQL orders its own, since a cheap condition may guard a later one against an error.
void sort_by_cost(PlannerInfo* root, List* conditions) {
  const std::span<Cost> costs = allocate<Cost>(list_length(conditions));
  for (int next = 0; next < list_length(conditions); ++next) {
    costs[next] = cost_each(root, list_nth(conditions, next));
    for (int i = next; i > 0 && costs[i] < costs[i - 1]; --i) {
      std::swap(costs[i], costs[i - 1]);
      std::swap(conditions->elements[i], conditions->elements[i - 1]);
    }
  }
}

// A nested loop would test a costly condition only on the pairs that reach a cutoff.
void put_after_cutoffs(PlannerInfo* root, JoinPlan& plan, List* covered) {
  Cost cheapest_cutoff = get_float8_infinity();
  for (Node* const cutoff : Items<Node>(list_concat_copy(plan.cutoffs, covered)))
    cheapest_cutoff = std::min(cheapest_cutoff, cost_each(root, cutoff));
  const auto is_costly = [&](Node* condition) {
    return cost_each(root, condition) > cheapest_cutoff;
  };
  for (SidePlan& side : plan.sides)
    side.is_filter_costly = std::ranges::any_of(Items<Node>(side.filter), is_costly);
  List* costly = NIL;
  for (Node* const condition : Items<Node>(plan.pair_filter)) {
    if (is_costly(condition)) costly = lappend(costly, condition);
  }
  plan.pair_filter = list_difference_ptr(plan.pair_filter, costly);
  plan.score_filter = list_concat_copy(plan.score_filter, costly);
}

// The node evaluates a side's expressions for all of its rows, where a nested loop might never
// come to some. A subquery's scans would not outlive a subtransaction.
void choose_guards(JoinPlan& plan) {
  const bool needs_all_rows = !plan.is_raced && plan.demand == Demand::kEveryRow &&
                              plan.functions != NIL && plan.pair_filter == NIL &&
                              plan.score_filter == NIL && plan.sides[kOuter].filter == NIL &&
                              plan.sides[kInner].filter == NIL;
  const auto guard = [](SidePlan& side, List* texts, Guard least) {
    List* const expressions = list_of(texts, side.keys, side.filter);
    if (!contain_subplans(as_node(expressions))) side.guard = guard_for(expressions, least);
  };
  for (const SideIndex index : {kOuter, kInner}) {
    if (!needs_all_rows) guard(plan.sides[index], plan.texts(index), Guard::kNone);
    // A branch's filter has parts in new places, where even constants may fail.
    for (SearchPlan& search : plan.searches.first(plan.has_branches ? plan.searches.size() : 0)) {
      SidePlan& side = search.sides[index];
      guard(side, search.texts(index), side.filter == NIL ? Guard::kNone : Guard::kCatch);
    }
  }
}

// One of scores that no search fills in, and that the order and the result may need again. It is
// computed before the score filter, so no other condition of that may guard it.
Node* repeated_expression(const JoinPlan& plan) {
  if (plan.functions != NIL || list_length(plan.score_filter) > 1) return nullptr;
  Node* const condition = plan.score_filter == NIL ? nullptr : Items<Node>(plan.score_filter)[0];
  if (plan.ordering == SearchOrder::kByBound) {
    Node* const key = Items<Node>(plan.sort_keys)[0];
    return condition == nullptr || always_evaluates(condition, key) ? key : nullptr;
  }
  const auto* const comparison = PGK_AS(OpExpr, condition);
  if (plan.has_branches || comparison == nullptr) return nullptr;
  const Items<Node> operands(comparison->args);
  const auto found =
      std::ranges::find_if(operands, [](Node* operand) { return has_score(operand); });
  return found == operands.end() || IsA(*found, PlaceHolderVar) ? nullptr : *found;
}

List* places_among(const Plan* loop, List* columns) {
  List* places = NIL;
  const Items<Node> all(columns);
  for (const TargetEntry* const column : Items<TargetEntry>(loop->targetlist)) {
    const auto place = std::ranges::find(all, find_spelling(as_node(column->expr), columns));
    if (place == all.end()) elog(ERROR, "a Fuzzy Join lacks a column of its nested loop");
    places = lappend_int(places, static_cast<int>(place - all.begin()));
  }
  return places;
}

// The outer columns, and then the only output.
List* places_for_subquery(const Plan* loop, List* columns) {
  List* places = NIL;
  for (int i = 0; i + 1 < list_length(loop->targetlist); ++i) places = lappend_int(places, i);
  return lappend_int(places, list_length(columns) - 1);
}

}  // namespace

Plan* make_plan(PlannerInfo* root, RelOptInfo* /*join*/, CustomPath* custom, List* target_list,
                List* /*conditions*/, List* children) {
  const auto& path = *reinterpret_cast<FuzzyJoinPath*>(custom);
  Candidate candidate = path.candidate;
  candidate.plan.searches = create_each<SearchPlan>(
      candidate.plan.searches.size(), [&](size_t i) { return path.candidate.plan.searches[i]; });
  if (!candidate.plan.is_subquery()) add_score_columns(candidate, root->processed_tlist);
  JoinPlan& plan = candidate.plan;
  const Items<Plan> plans(children);
  const bool has_nested_loop = plans.size() > kNestedLoop;
  if (plan.scope != Scope::kScalar) plan.is_raced = has_nested_loop;
  put_after_cutoffs(root, plan, candidate.covered);
  // The parts of a CASE cannot stand alone.
  if (Node* const repeated = repeated_expression(plan);
      repeated != nullptr && !IsA(repeated, CaseExpr)) {
    plan.set_computed(repeated);
    candidate.score_columns = lappend(list_copy(candidate.score_columns), repeated);
  }
  choose_guards(plan);
  for (List* const conditions :
       {plan.gate, plan.sides[kOuter].filter, plan.sides[kInner].filter, plan.pair_filter,
        plan.score_filter, plan.output_filter, candidate.row_filter}) {
    sort_by_cost(root, conditions);
  }
  plan.splits_inner = custom->path.parallel_aware &&
                      Items<Path>(custom->custom_paths)[kInner]->parallel_workers > 0;
  plan.is_repeatable =
      custom->path.parallel_workers == 0 && !contain_volatile_functions(as_node(root->parse));

  List* columns = NIL;
  for (const Plan* const child : plans.first(kNestedLoop))
    columns = list_concat(columns, get_tlist_exprs(child->targetlist, true));
  columns = list_concat(list_concat(columns, candidate.score_columns), candidate.output_columns);
  if (has_nested_loop)
    plan.loop_columns = (plan.scope == Scope::kScalar ? places_for_subquery : places_among)(
        plans[kNestedLoop], columns);
  const Spelling spelling(path.target, columns);

  auto* const scan = makeNode(CustomScan);
  AttrNumber number = 0;
  for (Expr* const column : Items<Expr>(spelling.apply(columns))) {
    scan->custom_scan_tlist =
        lappend(scan->custom_scan_tlist, makeTargetEntry(column, ++number, nullptr, false));
  }
  plan.store(*scan);
  scan->custom_exprs = spelling.apply(scan->custom_exprs);
  scan->scan.plan.qual = spelling.apply(candidate.row_filter);
  scan->scan.plan.targetlist = target_list;
  hide_row_identities(root, *scan);
  scan->custom_plans = children;
  scan->flags = custom->flags;
  scan->methods = &kScanMethods;
  return &scan->scan.plan;
}

bool needs_subtransactions(JoinPlan plan) {
  choose_guards(plan);
  return std::ranges::count(plan.sides, Guard::kSubtransaction, &SidePlan::guard) > 0 ||
         guard_for(plan.searches[0].bound.inputs, Guard::kCatch) == Guard::kSubtransaction;
}

}  // namespace pgk::postgres::join

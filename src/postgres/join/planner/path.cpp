#include "postgres/join/planner/path.h"

#include "postgres/join/executor/node.h"
#include "postgres/join/planner/costs.h"
#include "postgres/join/planner/failures.h"
#include "postgres/join/planner/row_identity.h"
#include "postgres/support/border.h"
#include "postgres/support/nodes.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::join {
namespace {

struct FuzzyJoinPath {
  CustomPath custom;
  Candidate candidate;
  List* target;  // the join's own columns, before any projection is moved into the path
};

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
void put_after_cutoffs(PlannerInfo* root, JoinPlan& plan) {
  Cost cheapest_cutoff = get_float8_infinity();
  for (Node* const cutoff : Items<Node>(plan.cutoffs))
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
void choose_guards(JoinPlan& plan, bool has_nested_loop) {
  const bool needs_all_rows = !has_nested_loop && plan.demand == Demand::kEveryRow &&
                              plan.pair_filter == NIL && plan.score_filter == NIL &&
                              plan.sides[kOuter].filter == NIL && plan.sides[kInner].filter == NIL;
  for (const SideIndex index : {kOuter, kInner}) {
    SidePlan& side = plan.sides[index];
    List* const expressions = list_of(plan.text(index), side.keys, side.filter);
    if (!needs_all_rows && !contain_subplans(as_node(expressions)))
      side.guard = guard_for(expressions);
  }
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

Plan* make_plan(PlannerInfo* root, RelOptInfo* /*join*/, CustomPath* custom, List* target_list,
                List* /*conditions*/, List* children) {
  const auto& path = *reinterpret_cast<FuzzyJoinPath*>(custom);
  Candidate candidate = path.candidate;
  if (!candidate.plan.is_ranked()) add_score_columns(candidate, root->processed_tlist);
  JoinPlan& plan = candidate.plan;
  const Items<Plan> plans(children);
  const bool has_nested_loop = plans.size() > kNestedLoop;
  put_after_cutoffs(root, plan);
  choose_guards(plan, has_nested_loop);
  for (List* const conditions :
       {plan.gate, plan.sides[kOuter].filter, plan.sides[kInner].filter, plan.pair_filter,
        plan.score_filter, plan.output_filter, candidate.row_filter}) {
    sort_by_cost(root, conditions);
  }
  plan.is_repeatable = !contain_volatile_functions(as_node(root->parse));

  List* columns = NIL;
  for (const Plan* const child : plans.first(kNestedLoop))
    columns = list_concat(columns, get_tlist_exprs(child->targetlist, true));
  columns = list_concat(list_concat(columns, candidate.score_columns), candidate.output_columns);
  if (has_nested_loop) plan.loop_columns = places_among(plans[kNestedLoop], columns);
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

constexpr CustomPathMethods kPathMethods{.CustomName = kNodeName,
                                         .PlanCustomPath = at_border<make_plan>};

}  // namespace

// It is not parallel safe: each worker would prepare the targets again, for the same engine.
CustomPath* make_path(RelOptInfo* join, Path* outer, const Candidate& candidate) {
  const CustomPath custom{.path = {.type = T_CustomPath,
                                   .pathtype = T_CustomScan,
                                   .parent = join,
                                   .pathtarget = join->reltarget,
                                   .rows = join->rows},
                          .flags = kCustomPathProjects,
                          .custom_paths = list_of(outer, candidate.inner->cheapest_total_path),
                          .methods = &kPathMethods};
  return &create<FuzzyJoinPath>(custom, candidate, list_copy(join->reltarget->exprs))->custom;
}

}  // namespace pgk::postgres::join

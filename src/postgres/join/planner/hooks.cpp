#include "postgres/join/planner/hooks.h"

#include "postgres/join/executor/nested_loop.h"
#include "postgres/join/executor/node.h"
#include "postgres/join/planner/costs.h"
#include "postgres/join/planner/lateral.h"
#include "postgres/join/planner/offers.h"
#include "postgres/join/planner/reasons.h"
#include "postgres/join/planner/select_list.h"
#include "postgres/support/border.h"
#include "postgres/support/nodes.h"
#include "postgres/support/settings.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::join {
namespace {

set_rel_pathlist_hook_type next_relation_hook = nullptr;
set_join_pathlist_hook_type next_join_hook = nullptr;
join_search_hook_type next_search_hook = nullptr;

// Runs once for each relation, before the search for joins and its short-lived memory.
void on_relation(PlannerInfo* root, RelOptInfo* relation, Index number, RangeTblEntry* entry) {
  if (next_relation_hook != nullptr) next_relation_hook(root, relation, number, entry);
  if (!is_join_enabled() || relation->reloptkind != RELOPT_BASEREL) return;
  estimate_cutoffs(root, relation->joininfo);
  explain_unplanned_scores(root, relation);
  if (entry->rtekind == RTE_SUBQUERY && !entry->inh && relation->lateral_vars != NIL &&
      !IS_DUMMY_REL(relation)) {
    relation->fdw_private = recognise_lateral(root, relation, entry->subquery);
  }
  keep_select_list(root);
  if (bms_equal(relation->relids, root->all_baserels)) join_select_list(root, relation);
}

void on_join(PlannerInfo* root, RelOptInfo* join, RelOptInfo* outer, RelOptInfo* inner,
             JoinType type, JoinPathExtraData* extra) {
  if (next_join_hook != nullptr) next_join_hook(root, join, outer, inner, type, extra);
  if (!is_join_enabled() || is_join_advised(root, extra)) return;
  // A join of two partitions has copies of the conditions, which have lost their estimates.
  if (IS_OTHER_REL(join) && type == extra->sjinfo->jointype &&
      estimate_cutoffs(root, extra->restrictlist)) {
    set_joinrel_size_estimates(root, join, outer, inner, extra->sjinfo, extra->restrictlist);
  }
  offer_paths({root, join, outer, inner, type, extra->restrictlist});
}

// Before version 17, a condition on no row, such as `$1 IS NULL`, keeps the planner from calling
// on_join. It puts those on the topmost join, whose own paths tell what it would have passed.
void offer_at_gated_join(PlannerInfo* root, RelOptInfo* join) {
  for (const Path* const path : Items<Path>(join->pathlist)) {
    const JoinPath* const known = as_join_path(path);
    if (known == nullptr || extract_actual_clauses(known->joinrestrictinfo, true) == NIL) continue;
    RelOptInfo* const first = known->outerjoinpath->parent;
    RelOptInfo* const second = known->innerjoinpath->parent;
    const JoinType type = known->jointype;
    List* restrictions = known->joinrestrictinfo;
    // A nested loop hands conditions down to its inner path. Not every kind of path lists them.
    if (const ParamPathInfo* const handed = known->innerjoinpath->param_info) {
      if (lateral_candidate(second) == nullptr) continue;
      restrictions = list_union_ptr(restrictions, handed->ppi_clauses);
    }
    offer_paths({root, join, first, second, type, restrictions});
    if (type == JOIN_INNER) offer_paths({root, join, second, first, type, restrictions});
    return set_cheapest(join);
  }
}

RelOptInfo* on_join_search(PlannerInfo* root, int levels, List* relations) {
  RelOptInfo* join = nullptr;
  if (next_search_hook != nullptr) {
    join = next_search_hook(root, levels, relations);
  } else if (enable_geqo && levels >= geqo_threshold) {
    join = geqo(root, levels, relations);
  } else {
    join = standard_join_search(root, levels, relations);
  }
  if (!is_join_enabled()) return join;
  if (kGateSkipsJoinHook && root->hasPseudoConstantQuals) offer_at_gated_join(root, join);
  if (!bms_is_subset(root->all_baserels, join->relids)) return join;
  explain_unplanned_order(root, join);
  join_select_list(root, join);
  return join;
}

}  // namespace

void install_hooks() {
  RegisterCustomScanMethods(&kScanMethods);
  RegisterCustomScanMethods(&kOuterRowsMethods);
  next_relation_hook = std::exchange(set_rel_pathlist_hook, at_border<on_relation>);
  next_join_hook = std::exchange(set_join_pathlist_hook, at_border<on_join>);
  next_search_hook = std::exchange(join_search_hook, at_border<on_join_search>);
}

}  // namespace pgk::postgres::join

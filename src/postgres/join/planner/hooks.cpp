#include "postgres/join/planner/hooks.h"

#include "postgres/join/executor/node.h"
#include "postgres/join/planner/costs.h"
#include "postgres/join/planner/lateral.h"
#include "postgres/join/planner/path.h"
#include "postgres/join/planner/reasons.h"
#include "postgres/join/planner/row_identity.h"
#include "postgres/support/nodes.h"
#include "postgres/support/settings.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::join {
namespace {

set_rel_pathlist_hook_type next_relation_hook = nullptr;
set_join_pathlist_hook_type next_join_hook = nullptr;
join_search_hook_type next_search_hook = nullptr;

// A subquery has no foreign data wrapper, so its candidate is kept in that one's place.
const Candidate* lateral_candidate(const RelOptInfo* relation) {
  return relation->rtekind == RTE_SUBQUERY ? static_cast<Candidate*>(relation->fdw_private)
                                           : nullptr;
}

// Searches by the score whose cutoff leaves the fewest pairs.
std::optional<Candidate> recognise_cutoff(PlannerInfo* root, RelOptInfo* inner, List* conditions) {
  const Sides sides(root, inner->relids);
  std::optional<Cutoff> best;
  for (Node* const clause : Items<Node>(conditions)) {
    const std::optional<Cutoff> cutoff = as_cutoff(clause);
    if (cutoff && sides.can_search_by(cutoff->score) &&
        (!best || selectivity_of(root, *cutoff) < selectivity_of(root, *best))) {
      best = cutoff;
    }
  }
  if (!best) return std::nullopt;
  Candidate candidate = make_candidate(sides, best->score, conditions);
  candidate.inner = inner;
  return candidate;
}

void offer(PlannerInfo* root, RelOptInfo* join, RelOptInfo* outer, RelOptInfo* inner, JoinType type,
           List* restrictions) {
  if (type == JOIN_UNIQUE_OUTER || type == JOIN_UNIQUE_INNER) return;
  if (const std::optional<JoinType> usual = unswapped(type)) {
    std::swap(outer, inner);  // the same path again, which has new rivals
    type = *usual;
  }
  List* conditions = NIL;
  List* row_filter = NIL;
  if (IS_OUTER_JOIN(type)) {
    extract_actual_join_clauses(restrictions, join->relids, &conditions, &row_filter);
  } else {
    conditions = extract_actual_clauses(restrictions, false);
  }

  std::optional<Candidate> candidate;
  if (const Candidate* const lateral = lateral_candidate(inner);
      lateral != nullptr && type != JOIN_RIGHT) {
    candidate = *lateral;
    candidate->plan.output_filter = list_concat_copy(lateral->plan.output_filter, conditions);
  } else {
    candidate = recognise_cutoff(root, inner, conditions);
  }
  if (!candidate) return;
  if (type == JOIN_FULL) return leave_alone(conditions, "it is a FULL JOIN");
  if (!bms_is_empty(join->lateral_relids) || outer->cheapest_total_path->param_info != nullptr ||
      candidate->inner->cheapest_total_path->param_info != nullptr) {
    return;
  }
  candidate->plan.type = type;
  candidate->plan.gate = extract_actual_clauses(restrictions, true);
  candidate->row_filter = row_filter;

  const double in_block = block_selectivity(root, *candidate, outer);
  CustomPath* const path = make_path(join, outer->cheapest_total_path, *candidate);
  set_costs(root, *candidate, in_block, *path);
  remove_rivals(join, *candidate, in_block, outer, inner);
  add_path(join, with_row_identities(root, &path->path));
}

// Runs once for each relation, before the search for joins and its short-lived memory.
void on_relation(PlannerInfo* root, RelOptInfo* relation, Index number, RangeTblEntry* entry) {
  if (next_relation_hook != nullptr) next_relation_hook(root, relation, number, entry);
  if (!is_join_enabled() || relation->reloptkind != RELOPT_BASEREL) return;
  estimate_cutoffs(root, relation);
  explain_unplanned_scores(root, relation);
  if (entry->rtekind == RTE_SUBQUERY && !entry->inh && relation->lateral_vars != NIL &&
      !IS_DUMMY_REL(relation)) {
    relation->fdw_private = recognise_lateral(root, relation, entry->subquery);
  }
}

void on_join(PlannerInfo* root, RelOptInfo* join, RelOptInfo* outer, RelOptInfo* inner,
             JoinType type, JoinPathExtraData* extra) {
  if (next_join_hook != nullptr) next_join_hook(root, join, outer, inner, type, extra);
  if (is_join_enabled()) offer(root, join, outer, inner, type, extra->restrictlist);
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
    offer(root, join, first, second, type, restrictions);
    if (type == JOIN_INNER) offer(root, join, second, first, type, restrictions);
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
  if (is_join_enabled() && root->hasPseudoConstantQuals) offer_at_gated_join(root, join);
  return join;
}

}  // namespace

void install_hooks() {
  RegisterCustomScanMethods(&kScanMethods);
  next_relation_hook = std::exchange(set_rel_pathlist_hook, on_relation);
  next_join_hook = std::exchange(set_join_pathlist_hook, on_join);
  if (kGateSkipsJoinHook) next_search_hook = std::exchange(join_search_hook, on_join_search);
}

}  // namespace pgk::postgres::join

#include "postgres/join/planner/nested_loop.h"

#include "postgres/join/executor/nested_loop.h"
#include "postgres/join/planner/row_identity.h"
#include "postgres/support/border.h"
#include "postgres/support/nodes.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::join {
namespace {

// Tables may be scanned twice in a plan. A subquery's or a function's plan can be made only once.
bool is_made_of_tables(const PlannerInfo* root, Index number) {
  const RangeTblEntry* const entry = root->simple_rte_array[number];
  if (entry->rtekind == RTE_RELATION) return true;
  return entry->inh &&
         std::ranges::all_of(Items<AppendRelInfo>(root->append_rel_list), [&](const auto* child) {
           return child->parent_relid != number || is_made_of_tables(root, child->child_relid);
         });
}

// The loop's rows pass through the scan tuple, which has only the two sides' own columns.
bool has_plain_columns(const Pairing& pairing) {
  const auto is_held_below = [&](const PlaceHolderVar* wanted) {
    List* const below =
        list_concat_copy(pairing.outer->reltarget->exprs, pairing.inner->reltarget->exprs);
    return std::ranges::any_of(Items<Node>(below), [&](Node* node) {
      const auto* const held = PGK_AS(PlaceHolderVar, node);
      return held != nullptr && held->phid == wanted->phid;
    });
  };
  return std::ranges::all_of(Items<Node>(pairing.join->reltarget->exprs), [&](Node* node) {
    if (const auto* const column = PGK_AS(Var, node)) return column->varno != ROWID_VAR;
    const auto* const placeholder = PGK_AS(PlaceHolderVar, node);
    return placeholder != nullptr && is_held_below(placeholder);
  });
}

Plan* make_outer_rows(PlannerInfo* root, RelOptInfo* /*outer*/, CustomPath* path, List* target_list,
                      List* /*conditions*/, List* /*children*/) {
  auto* const scan = makeNode(CustomScan);
  scan->scan.plan.targetlist = target_list;
  scan->custom_scan_tlist = copy_of(target_list);
  if (path->custom_private != NIL)
    scan->custom_scan_tlist = list_delete_last(scan->custom_scan_tlist);
  hide_row_identities(root, *scan);
  scan->methods = &kOuterRowsMethods;
  return &scan->scan.plan;
}

constexpr CustomPathMethods kOuterRowsPathMethods{.CustomName = kOuterRowsName,
                                                  .PlanCustomPath = at_border<make_outer_rows>};

CustomPath* outer_rows_of(const Path* outer) {
  auto* const rows =
      create<CustomPath>(CustomPath{.path = *outer, .methods = &kOuterRowsPathMethods});
  rows->path.type = T_CustomPath;
  rows->path.pathtype = T_CustomScan;
  rows->path.parallel_safe = rows->path.parallel_aware = false;
  return rows;
}

}  // namespace

List* find_probes(const Pairing& pairing) {
  const RelOptInfo* const inner = pairing.inner;
  if (!enable_nestloop || pairing.type == JOIN_RIGHT || inner->reloptkind != RELOPT_BASEREL ||
      !(pairing.candidate.plan.is_subquery() || is_made_of_tables(pairing.root, inner->relid)) ||
      !has_plain_columns(pairing)) {
    return NIL;
  }
  const auto is_probe = [&](const Path* path) {
    return path->param_info != nullptr &&
           bms_is_subset(path->param_info->ppi_req_outer, pairing.outer->relids);
  };
  List* probes = NIL;
  for (Path* const path : Items<Path>(inner->pathlist)) {
    if (is_probe(path)) probes = lappend(probes, path);
  }
  // PostgreSQL's own loops may have a cache in front of one.
  for (const Path* const path : Items<Path>(pairing.join->pathlist)) {
    Path* const second = IsA(path, NestPath) ? as_join_path(path)->innerjoinpath : nullptr;
    if (second != nullptr && second->parent == inner && is_probe(second))
      probes = list_append_unique_ptr(probes, second);
  }
  return probes;
}

bool buries_an_index(const Pairing& pairing) {
  const Candidate& candidate = pairing.candidate;
  List* const rejecting = list_difference_ptr(candidate.plan.pair_filter, candidate.equalities);
  const auto is_rejecting = [&](const RestrictInfo* condition) {
    return list_member_ptr(rejecting, condition->clause);
  };
  const auto is_narrow = [&](const Path* path) {
    return path->param_info != nullptr && path->rows < kNarrow * path->parent->rows &&
           std::ranges::all_of(Items<RestrictInfo>(path->param_info->ppi_clauses), is_rejecting);
  };
  if (pairing.type != JOIN_INNER || rejecting == NIL) return false;
  for (const RelOptInfo* const side : {pairing.outer, pairing.inner}) {
    if (IS_SIMPLE_REL(side)) continue;
    for (int number = -1; (number = bms_next_member(side->relids, number)) >= 0;) {
      const RelOptInfo* const table = pairing.root->simple_rel_array[number];
      if (table != nullptr && table->rtekind == RTE_RELATION &&
          std::ranges::any_of(Items<Path>(table->pathlist), is_narrow)) {
        return true;
      }
    }
  }
  return false;
}

bool scans_everything(const Path* probe) {
  if (const auto* const cache = PGK_AS(MemoizePath, probe)) return scans_everything(cache->subpath);
  if (const auto* const scan = PGK_AS(SubqueryScanPath, probe))
    return scans_everything(scan->subpath);
  if (const auto* const limit = PGK_AS(LimitPath, probe)) return scans_everything(limit->subpath);
  if (const auto* const sort = PGK_AS(SortPath, probe)) return scans_everything(sort->subpath);
  if (const auto* const projection = PGK_AS(ProjectionPath, probe))
    return scans_everything(projection->subpath);
  if (const auto* const total = PGK_AS(AggPath, probe)) return scans_everything(total->subpath);
  return probe->pathtype == T_SeqScan;
}

Path* make_nested_loop(const Pairing& pairing, const Path* outer, Path* inner) {
  return nested_loop_path(pairing.root, pairing.join, pairing.type, &outer_rows_of(outer)->path,
                          inner, pairing.restrictions);
}

Path* make_subquery_loop(const Path* outer, SubPlan* subquery) {
  CustomPath* const rows = outer_rows_of(outer);
  rows->custom_private = list_of(subquery);
  rows->path.pathtarget = copy_pathtarget(outer->pathtarget);
  add_column_to_pathtarget(rows->path.pathtarget, &subquery->xpr, 0);
  rows->path.total_cost += outer->rows * subquery->per_call_cost;
  return &rows->path;
}

}  // namespace pgk::postgres::join

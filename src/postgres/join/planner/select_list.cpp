#include "postgres/join/planner/select_list.h"

#include "postgres/join/planner/best_pairs.h"
#include "postgres/join/planner/costs.h"
#include "postgres/join/planner/decorrelate.h"
#include "postgres/join/planner/lateral.h"
#include "postgres/join/planner/nested_loop.h"
#include "postgres/join/planner/offers.h"
#include "postgres/join/planner/path.h"
#include "postgres/join/planner/reasons.h"
#include "postgres/join/planner/row_identity.h"

namespace pgk::postgres::join {
namespace {

// An upper relation that no plan uses keeps the list for as long as its query is planned.
void*& kept_list(PlannerInfo* root) {
  return fetch_upper_rel(root, UPPERREL_SETOP, bms_make_singleton(0))->fdw_private;
}

// Null if there are several. It does not look into subqueries.
Node* only_node(void* expression, NodeTag tag) {
  List* found = NIL;
  replace_nodes(expression, [&](Node* node) {
    if (nodeTag(node) == tag) found = lappend(found, node);
    return nodeTag(node) == tag ? node : nullptr;
  });
  return list_length(found) == 1 ? Items<Node>(found)[0] : nullptr;
}

bool is_computed_for_every_row(const PlannerInfo* root, Node* column, const Node* subquery) {
  const Query* const query = root->parse;
  if (!query->hasAggs && query->groupClause == NIL && query->groupingSets == NIL &&
      !root->hasHavingQual)
    return always_evaluates(column, subquery);
  return contains(column, [&](Node* node) {
    const auto* const call = PGK_AS(Aggref, node);
    return call != nullptr && call->aggfilter == nullptr &&
           std::ranges::any_of(Items<TargetEntry>(call->args), [&](const TargetEntry* argument) {
             return always_evaluates(as_node(argument->expr), subquery);
           });
  });
}

// The planner may since have replaced the outer columns that the first form reads.
bool reads_same_columns(Node* node, const SubPlan& plan, Index depth) {
  if (node == nullptr) return true;
  if (IsA(node, PlaceHolderVar)) return false;
  if (const auto* const call = PGK_AS(Aggref, node); call != nullptr && call->agglevelsup > 0)
    return false;
  if (const auto* const column = PGK_AS(Var, node);
      column != nullptr && column->varlevelsup == depth) {
    return std::ranges::any_of(Items<Node>(plan.args), [&](Node* argument) {
      const auto* const other = PGK_AS(Var, argument);
      return other != nullptr && other->varno == column->varno &&
             other->varattno == column->varattno;
    });
  }
  bool are_same = true;
  map_children(node, [&](Node* child) {
    are_same = are_same && reads_same_columns(child, plan, IsA(node, Query) ? depth + 1 : depth);
    return child;
  });
  return are_same;
}

// `SELECT max(key) …` as `SELECT key … ORDER BY 1 DESC NULLS LAST LIMIT 1`.
void write_extreme_as_order(Query* query) {
  TargetEntry* const column = Items<TargetEntry>(query->targetList)[0];
  const auto* const call = PGK_AS(Aggref, column->expr);
  const std::optional<Extreme> extreme = call != nullptr ? extreme_of(*call) : std::nullopt;
  if (!extreme || list_length(query->targetList) != 1 || query->havingQual != nullptr ||
      query->limitCount != nullptr || query->limitOffset != nullptr) {
    return;
  }
  column->expr = reinterpret_cast<Expr*>(extreme->key);
  extreme->order->tleSortGroupRef = column->ressortgroupref = 1;
  query->sortClause = list_of(extreme->order);
  query->limitCount = make_count(1);
  query->hasAggs = false;
}

// With more rows, PostgreSQL raises an error.
bool gives_one_row(PlannerInfo* root, const Query* query) {
  const auto* const count = PGK_AS(Const, eval_const_expressions(root, query->limitCount));
  return count != nullptr && !count->constisnull && DatumGetInt64(count->constvalue) == 1 &&
         query->limitOption != LIMIT_OPTION_WITH_TIES;
}

// As if it stood in FROM, with its one column.
RelOptInfo* add_relation(PlannerInfo* root, Query* query) {
  auto* const entry = makeNode(RangeTblEntry);
  entry->rtekind = RTE_SUBQUERY;
  entry->subquery = query;
  entry->lateral = true;
  entry->eref = makeAlias("subquery", list_of(makeString(pstrdup("value"))));
  RelOptInfo* const relation = add_unjoined_relation(root, entry);
  relation->reltarget->exprs = list_of(makeVarFromTargetEntry(
      static_cast<int>(relation->relid), Items<TargetEntry>(query->targetList)[0]));
  return relation;
}

void replace_subquery(PlannerInfo* root, const SubPlan* plan, Node* output) {
  const auto rewritten = [&](Expr* expression) {
    return reinterpret_cast<Expr*>(replace_nodes(expression, [&](Node* node) {
      const auto* const other = PGK_AS(SubPlan, node);
      return other != nullptr && other->plan_id == plan->plan_id ? copy_of(output) : nullptr;
    }));
  };
  for (TargetEntry* const column : Items<TargetEntry>(root->processed_tlist)) {
    if (contain_subplans(as_node(column->expr))) column->expr = rewritten(column->expr);
  }
  for (const EquivalenceClass* const equals : Items<EquivalenceClass>(root->eq_classes)) {
    for (EquivalenceMember* const member : Items<EquivalenceMember>(equals->ec_members)) {
      if (contain_subplans(as_node(member->em_expr))) member->em_expr = rewritten(member->em_expr);
    }
  }
}

// In that order, and with no column added for it. With a `limit`, only its first so many rows.
Path* sorted_path(PlannerInfo* root, RelOptInfo* relation, Path* path, List* order, int64 limit) {
  if (pathkeys_contained_in(order, path->pathkeys)) return path;
  Path* sorted =
      &create_sort_path(root, relation, path, order, limit > 0 ? static_cast<double>(limit) : -1)
           ->path;
  if (limit > 0)
    sorted = &create_limit_path(root, relation, sorted, nullptr, make_count(limit),
                                LIMIT_OPTION_COUNT, 0, limit)
                  ->path;
  return &create_projection_path(root, relation, sorted, path->pathtarget)->path;
}

class SelectList {
 public:
  SelectList(PlannerInfo* root, RelOptInfo* relation) : root_(root), relation_(relation) {}

  // Gives the reason if it fails.
  const char* join(const TargetEntry& column, const SubLink& link, SubPlan* plan) {
    if (link.subLinkType != EXPR_SUBLINK)
      return "the subquery is not in FROM, and does not give one value";
    if (!is_computed_for_every_row(root_, as_node(column.expr), as_node(plan)))
      return "the subquery may not be needed for every row";
    if (!reads_same_columns(link.subselect, *plan, 0) || !bms_is_empty(relation_->lateral_relids))
      return "the subquery reads more than plain columns of its outer row";
    Query* const query = copy_of(PGK_AS(Query, link.subselect));
    write_extreme_as_order(query);
    if (!gives_one_row(root_, query)) return "the subquery has no LIMIT 1";
    if (!can_keep_order())
      return "the outer query's LIMIT comes after an order that cannot come first";
    RelOptInfo* const subquery = add_relation(root_, query);
    const Candidate* const candidate = recognise_lateral(root_, subquery, query);
    if (candidate == nullptr) return nullptr;

    if (!std::exchange(has_begun_, true)) prepare_rows();
    Pairing pairing{root_, relation_, relation_, subquery, JOIN_LEFT, NIL, *candidate};
    pairing.candidate.plan.type = JOIN_LEFT;
    pairing.candidate.plan.scope = Scope::kScalar;
    pairing.in_block = block_selectivity(pairing);
    List* const outer_paths = std::exchange(relation_->pathlist, NIL);
    Node* const output = Items<Node>(subquery->reltarget->exprs)[0];
    relation_->reltarget = copy_pathtarget(relation_->reltarget);
    add_column_to_pathtarget(relation_->reltarget, reinterpret_cast<Expr*>(output), 0);
    for (Path* const outer : Items<Path>(outer_paths))
      relation_->pathlist = lappend(relation_->pathlist, make_path_over(pairing, outer, plan));
    set_cheapest(relation_);
    replace_subquery(root_, plan, output);
    return nullptr;
  }

 private:
  // PostgreSQL would then sort first, and run the subqueries only for the rows that are read.
  bool ends_early_after_sort() const {
    const Query* const query = root_->parse;
    const auto is_subquery = [&](SortGroupClause* clause) {
      return contain_subplans(get_sortgroupclause_expr(clause, root_->processed_tlist));
    };
    return query->sortClause != NIL &&
           (query->limitCount != nullptr || root_->tuple_fraction > 0) && !query->hasAggs &&
           query->groupClause == NIL && query->distinctClause == NIL &&
           std::ranges::none_of(Items<SortGroupClause>(query->sortClause), is_subquery);
  }

  bool can_keep_order() const {
    return !sorts_first_ ||
           (!root_->parse->hasWindowFuncs &&
            std::ranges::all_of(Items<PathKey>(root_->sort_pathkeys), [&](const PathKey* key) {
              return relation_can_be_sorted_early(root_, relation_, key->pk_eclass, false);
            }));
  }

  // Leaves the paths that the node is to go on. No later step may build others without it.
  void prepare_rows() {
    generate_useful_gather_paths(root_, relation_, false);
    set_cheapest(relation_);
    relation_->partial_pathlist = NIL;
    relation_->consider_parallel = false;
    relation_->nparts = 0;
    Path* const cheapest = relation_->cheapest_total_path;
    order_ = sorts_first_ ? root_->sort_pathkeys : NIL;
    List* paths = list_of(sorted_path(root_, relation_, cheapest, order_, sure_limit(root_)));
    for (Path* const path : Items<Path>(relation_->pathlist)) {
      if (path != cheapest && path->param_info == nullptr && relation_->consider_startup &&
          pathkeys_contained_in(order_, path->pathkeys))
        paths = lappend(paths, path);
    }
    relation_->pathlist = paths;
  }

  Path* make_path_over(Pairing pairing, Path* outer, SubPlan* subquery) const {
    JoinPlan& plan = pairing.candidate.plan;
    plan.demand = demand_of(root_, order_ != NIL);
    // The query shows no join, and may well rely on its rows' order, as in ARRAY(SELECT …).
    plan.keeps_outer_order = true;
    plan.least_outer_rows = sure_limit(root_);
    PlannerInfo* const own = Items<PlannerInfo>(root_->glob->subroots)[subquery->plan_id - 1];
    plan.loop_scans_everything =
        scans_everything(fetch_upper_rel(own, UPPERREL_FINAL, nullptr)->cheapest_total_path);
    Path* const loop = make_subquery_loop(outer, subquery);
    const auto make = [&] {
      CustomPath* const path = make_path(relation_, outer, pairing.candidate);
      path->path.rows = outer->rows;
      path->path.pathkeys = order_;
      set_costs(pairing, plan.demand, *path);
      return path;
    };
    plan.is_raced = may_beat_search(pairing, plan, *loop, make()->path);
    CustomPath* const path = make();
    add_nested_loop(*path, loop);
    return with_row_identities(root_, &path->path);
  }

  PlannerInfo* const root_;
  RelOptInfo* const relation_;
  const bool sorts_first_ = ends_early_after_sort();
  bool has_begun_ = false;
  List* order_ = NIL;
};

}  // namespace

void keep_select_list(const PlannerInfo* subquery) {
  PlannerInfo* const outer = subquery->parent_root;
  if (outer != nullptr && outer->simple_rel_array == nullptr &&
      checkExprHasSubLink(as_node(outer->parse->targetList)))
    kept_list(outer) = outer->parse->targetList;
}

void join_select_list(PlannerInfo* root, RelOptInfo* relation) {
  if (!root->parse->hasSubLinks || IS_DUMMY_REL(relation)) return;
  const Items<TargetEntry> first_forms(static_cast<List*>(kept_list(root)));
  const Items<TargetEntry> columns(root->parse->targetList);
  // Columns may since have been added, at the end.
  if (first_forms.size() > columns.size()) return;
  SelectList select_list(root, relation);
  for (size_t i = 0; i < first_forms.size(); ++i) {
    const auto* const link = PGK_AS(SubLink, only_node(first_forms[i]->expr, T_SubLink));
    auto* const plan = PGK_AS(SubPlan, only_node(columns[i]->expr, T_SubPlan));
    if (link == nullptr || plan == nullptr || !has_score(link->subselect)) continue;
    if (const char* const fault = select_list.join(*columns[i], *link, plan))
      leave_alone(link->subselect, fault);
  }
}

}  // namespace pgk::postgres::join

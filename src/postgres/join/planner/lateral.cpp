#include "postgres/join/planner/lateral.h"

#include "postgres/join/planner/conditions.h"
#include "postgres/join/planner/decorrelate.h"
#include "postgres/join/planner/reasons.h"
#include "postgres/support/border.h"
#include "postgres/support/nodes.h"

namespace pgk::postgres::join {
namespace {

constexpr const char* kNoBound = "neither the subquery's order nor its conditions bound a score";

const char* fault_of(const Query* query) {
  if (query->sortClause == NIL) return "the subquery has no ORDER BY";
  // Without one, PostgreSQL also moves the outer query's conditions into the subquery.
  if (query->limitCount == nullptr) return "the subquery has no LIMIT";
  if (!has_plain_rows(query))
    return "the subquery groups, locks or multiplies its rows, or has a window";
  if (contain_vars_of_level(query->limitCount, 1) || contain_vars_of_level(query->limitOffset, 1))
    return "the LIMIT differs from row to row";
  return nullptr;
}

// Each such subquery is planned twice, as it is and as the node's inner side, and so is all that
// it contains. Deep inside the first plan, which is the less likely to run, that has to stop.
bool is_deep_in_a_first_plan(const PlannerInfo* root) {
  constexpr Index kDeepestLevel = 2;
  if (root->query_level <= kDeepestLevel) return false;
  for (; root->parent_root != nullptr; root = root->parent_root) {
    const Query* const query = root->parse;
    if (query->limitCount != nullptr && query->sortClause != NIL &&
        has_score(list_of(as_node(query->targetList), query->jointree->quals))) {
      return true;
    }
  }
  return false;
}

class Recogniser {
 public:
  Recogniser(PlannerInfo* root, RelOptInfo* relation, Query* query)
      : root_(root), relation_(relation), query_(query), split_(root, query) {}

  // Gives the reason if it fails.
  const char* recognise(Candidate& candidate) {
    List* const sort_keys = lift_sort_keys();
    const Sides sides(root_, split_.relids());
    if (contain_volatile_functions(as_node(query_))) return "the subquery is volatile";

    Node* const where = query_->jointree->quals;
    List* const conditions = split_.split_conditions(where, !contain_vars_of_level(where, 1));
    List* output_filter = NIL;
    for (RestrictInfo* const condition : Items<RestrictInfo>(relation_->baserestrictinfo))
      output_filter = lappend(output_filter, condition->clause);
    List* const used = list_concat_copy(relation_->reltarget->exprs, output_filter);
    List* const columns = own_columns(used);
    List* outputs = NIL;
    for (const Var* const column : Items<Var>(columns))
      outputs = lappend(outputs, split_.lift(output_for(column)));
    List* const counts = list_of(split_.lift(query_->limitCount), split_.lift(query_->limitOffset));
    const auto is_searchable = [&](const ScoreExpression& score) {
      return sides.searched(score.term).has_value();
    };
    if (!has_score(list_of(linitial(sort_keys), conditions), is_searchable))
      return "no score compares the outer row with the subquery's, under fixed options";
    const bool is_presorted = presort(Items<Node>(sort_keys)[0], conditions == NIL);

    List* const lifted = list_of(sort_keys, conditions, outputs, counts);
    if (split_.reads_outer_row()) return "the subquery's FROM reads the outer row";
    if (query_->cteList != NIL && checkExprHasSubLink(as_node(lifted)))
      return "the subquery has both a WITH and subqueries that read its rows";
    if (contains(relation_->reltarget->exprs, [](Node* node) { return IsA(node, PlaceHolderVar); }))
      return "an expression of the subquery's columns must be computed below the join";

    RelOptInfo* const inner = split_.add_relation();
    List* const all_conditions = finish(conditions);
    const std::optional<Candidate> found =
        make_candidate(sides, all_conditions, finish(sort_keys), query_->sortClause, inner->rows);
    if (!found) return kNoBound;
    candidate = *found;
    candidate.inner = inner;
    candidate.output_columns = columns;
    JoinPlan& plan = candidate.plan;
    if (plan.ordering != SearchOrder::kNone && !plan.has_branches)
      plan.order_columns = order_columns_;
    plan.is_presorted = is_presorted && plan.order_columns == order_columns_;
    plan.limit = split_.finish(Items<Node>(counts)[0]);
    plan.offset = split_.finish(Items<Node>(counts)[1]);
    plan.with_ties = query_->limitOption == LIMIT_OPTION_WITH_TIES;
    plan.outputs = finish(outputs);
    plan.output_filter = output_filter;
    if (plan.ordering == SearchOrder::kByScore) add_outer_cutoffs(candidate);
    add_score_columns(candidate, list_of(plan.outputs, plan.sort_keys));
    if (plan.functions != NIL && score_function(linitial_int(plan.functions)).has_ceiling &&
        plan.cutoffs == NIL)
      return "levenshtein_less_equal has no cutoff";
    // PostgreSQL keeps a subquery with a LIMIT from workers, which might each see other rows of it.
    relation_->consider_parallel |=
        inner->consider_parallel &&
        is_parallel_safe(root_, as_node(list_of(all_conditions, plan.sort_keys, plan.outputs,
                                                output_filter, plan.limit, plan.offset)));
    return nullptr;
  }

 private:
  List* finish(List* lifted) { return reinterpret_cast<List*>(split_.finish(as_node(lifted))); }

  Node* key_of(SortGroupClause* clause) const {
    return get_sortgroupclause_expr(clause, query_->targetList);
  }

  List* lift_sort_keys() {
    List* keys = NIL;
    for (SortGroupClause* const clause : Items<SortGroupClause>(query_->sortClause))
      keys = lappend(keys, split_.lift(key_of(clause)));
    return keys;
  }

  // The search breaks ties by position, so the further keys need only order the inner rows.
  bool presort(Node* first_key, bool are_all_needed) {
    const std::span further = Items<SortGroupClause>(query_->sortClause).subspan(1);
    const auto needs_a_pair = [&](SortGroupClause* clause) {
      Node* const key = key_of(clause);
      return contain_vars_of_level(key, 1) || (!are_all_needed && can_fail(key));
    };
    int scores = 0;
    has_score(first_key, [&](const ScoreExpression& /*score*/) { return ++scores > 1; });
    if (scores != 1 || std::ranges::any_of(further, needs_a_pair)) return further.empty();
    for (SortGroupClause* const clause : further)
      order_columns_ = lappend(order_columns_, split_.as_column(key_of(clause)));
    return true;
  }

  List* own_columns(List* expressions) const {
    List* columns = NIL;
    for (Var* const column :
         Items<Var>(pull_var_clause(as_node(expressions), PVC_RECURSE_PLACEHOLDERS))) {
      if (std::cmp_equal(column->varno, relation_->relid))
        columns = list_append_unique(columns, column);
    }
    return columns;
  }

  Node* output_for(const Var* column) const {
    if (column->varattno > 0)
      return as_node(get_tle_by_resno(query_->targetList, column->varattno)->expr);
    // The whole row, which UPDATE and FOR UPDATE also keep.
    auto* const row = makeNode(RowExpr);
    row->args = get_tlist_exprs(query_->targetList, false);
    row->row_typeid = column->vartype;
    row->row_format = COERCE_IMPLICIT_CAST;
    row->colnames = copy_of(root_->simple_rte_array[relation_->relid]->eref->colnames);
    row->location = -1;
    return as_node(row);
  }

  // The best rows come first, so a cutoff after the limit can as well end the search.
  static void add_outer_cutoffs(Candidate& candidate) {
    const Items<Var> columns(candidate.output_columns);
    const auto inline_output = [&](Node* node) {
      const auto found =
          std::ranges::find_if(columns, [&](const Var* column) { return equal(column, node); });
      return found == columns.end() ? node
                                    : Items<Node>(candidate.plan.outputs)[found - columns.begin()];
    };
    for (Node* const condition : Items<Node>(candidate.plan.output_filter)) {
      if (PGK_AS(OpExpr, condition) == nullptr) continue;
      OpExpr* const comparison = copy_of(PGK_AS(OpExpr, condition));
      comparison->args =
          reinterpret_cast<List*>(map_children(as_node(comparison->args), inline_output));
      add_cutoff(candidate, as_node(comparison));
    }
  }

  PlannerInfo* root_;
  RelOptInfo* relation_;
  Query* query_;
  Decorrelation split_;
  List* order_columns_ = NIL;
};

}  // namespace

Candidate* recognise_lateral(PlannerInfo* root, RelOptInfo* relation, Query* subquery) {
  if (!has_score(subquery) || is_deep_in_a_first_plan(root)) return nullptr;
  Candidate candidate{};
  const char* fault = fault_of(subquery);
  if (fault == nullptr)
    fault = Recogniser(root, relation, merge_subqueries(subquery)).recognise(candidate);
  if (fault == nullptr) return create<Candidate>(candidate);
  leave_alone(subquery, fault);
  return nullptr;
}

}  // namespace pgk::postgres::join

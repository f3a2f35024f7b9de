#include "postgres/join/planner/lateral.h"

#include "postgres/join/planner/conditions.h"
#include "postgres/join/planner/decorrelate.h"
#include "postgres/join/planner/failures.h"
#include "postgres/join/planner/reasons.h"
#include "postgres/support/border.h"
#include "postgres/support/nodes.h"

namespace pgk::postgres::join {
namespace {

constexpr const char* kNotByScore =
    "the LATERAL subquery does not begin ORDER BY score DESC, or ORDER BY distance";

// None unless its first sort key is a number.
std::optional<bool> begins_ascending(const Query* query) {
  if (query->sortClause == NIL) return std::nullopt;
  return is_ascending(Items<SortGroupClause>(query->sortClause)[0]->sortop);
}

const char* fault_of(const Query* query) {
  if (!begins_ascending(query).has_value()) return kNotByScore;
  // Without one, PostgreSQL also moves the outer query's conditions into the subquery.
  if (query->limitCount == nullptr) return "the LATERAL subquery has no LIMIT";
  if (!has_plain_rows(query))
    return "the LATERAL subquery groups, locks or multiplies its rows, or has a window";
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
        as_score(get_sortgroupclause_expr(Items<SortGroupClause>(query->sortClause)[0],
                                          query->targetList))) {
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
    const std::optional<ScoreExpression> raw_score = as_score(Items<Node>(sort_keys)[0]);
    if (!raw_score || begins_ascending(query_) != raw_score->function().is_distance())
      return kNotByScore;
    if (!sides.can_search_by(*raw_score))
      return "the score does not compare the outer row with the subquery's, under fixed options";
    if (contain_volatile_functions(as_node(query_))) return "the LATERAL subquery is volatile";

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
    const bool is_presorted = presort(conditions == NIL);

    List* const lifted = list_of(sort_keys, conditions, outputs, counts);
    if (split_.reads_outer_row()) return "the LATERAL subquery's FROM reads the outer row";
    if (query_->cteList != NIL && checkExprHasSubLink(as_node(lifted)))
      return "the LATERAL subquery has both a WITH and subqueries that read its rows";
    if (contains(relation_->reltarget->exprs, [](Node* node) { return IsA(node, PlaceHolderVar); }))
      return "an expression of the LATERAL subquery's columns must be computed below the join";

    RelOptInfo* const inner = split_.add_relation();
    const ScoreExpression score =
        as_score(split_.finish(as_node(raw_score->sql))).value_or(*raw_score);
    candidate = make_candidate(sides, score, finish(conditions));
    candidate.inner = inner;
    candidate.output_columns = columns;
    JoinPlan& plan = candidate.plan;
    plan.sort_keys = lcons(score.sql, finish(list_copy_tail(sort_keys, 1)));
    plan.sort_clauses = query_->sortClause;
    plan.is_presorted = is_presorted;
    plan.limit = split_.finish(Items<Node>(counts)[0]);
    plan.offset = split_.finish(Items<Node>(counts)[1]);
    plan.with_ties = query_->limitOption == LIMIT_OPTION_WITH_TIES;
    plan.outputs = finish(outputs);
    plan.output_filter = output_filter;
    add_outer_cutoffs(candidate);
    add_score_columns(candidate, list_of(plan.outputs, plan.sort_keys));
    if (score.function().has_ceiling && plan.cutoffs == NIL)
      return "levenshtein_less_equal has no cutoff";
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
  bool presort(bool are_all_needed) {
    const std::span further = Items<SortGroupClause>(query_->sortClause).subspan(1);
    const auto needs_a_pair = [&](SortGroupClause* clause) {
      Node* const key = key_of(clause);
      return contain_vars_of_level(key, 1) || (!are_all_needed && can_fail(key));
    };
    if (std::ranges::any_of(further, needs_a_pair)) return false;
    for (SortGroupClause* const clause : further) split_.order_by(clause, key_of(clause));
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
};

}  // namespace

Candidate* recognise_lateral(PlannerInfo* root, RelOptInfo* relation, Query* subquery) {
  if (is_deep_in_a_first_plan(root)) return nullptr;
  Candidate candidate{};
  const char* fault = fault_of(subquery);
  if (fault == nullptr)
    fault = Recogniser(root, relation, merge_subqueries(subquery)).recognise(candidate);
  if (fault == nullptr) return create<Candidate>(candidate);
  leave_alone(subquery, fault);
  return nullptr;
}

}  // namespace pgk::postgres::join

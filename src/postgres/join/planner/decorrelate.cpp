#include "postgres/join/planner/decorrelate.h"

#include "postgres/scores/failures.h"
#include "postgres/support/nodes.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::join {
namespace {

// Whether a query only filters and projects the rows of its FROM.
bool is_plain(const Query* query) {
  return has_plain_rows(query) && query->cteList == NIL && query->sortClause == NIL &&
         query->limitCount == nullptr && query->limitOffset == nullptr;
}

// A Var takes the name of its column, so that EXPLAIN is readable.
char* name_of(const Query* query, Node* expression) {
  const auto* const column = PGK_AS(Var, expression);
  if (column == nullptr || column->varlevelsup > 0) return pstrdup("?column?");
  return get_rte_attribute_name(Items<RangeTblEntry>(query->rtable)[column->varno - 1],
                                column->varattno);
}

}  // namespace

bool has_plain_rows(const Query* query) {
  return !query->hasAggs && !query->hasWindowFuncs && !query->hasTargetSRFs &&
         query->groupClause == NIL && query->groupingSets == NIL && query->havingQual == nullptr &&
         query->distinctClause == NIL && query->setOperations == nullptr && query->rowMarks == NIL;
}

Query* merge_subqueries(Query* query) {
  if (list_length(query->rtable) != 1 || query->cteList != NIL) return query;
  RangeTblEntry* const entry = Items<RangeTblEntry>(query->rtable)[0];
  if (entry->rtekind != RTE_SUBQUERY || !is_plain(entry->subquery) || entry->security_barrier)
    return query;
  Node* const inner = as_node(entry->subquery);
  if (!contain_vars_of_level(inner, 2) &&
      (!can_fail(entry->subquery->targetList) || contain_volatile_functions(inner))) {
    return query;
  }
  Query* const merged = copy_of(entry->subquery);
  keep_view_permissions(query, entry, merged);
  IncrementVarSublevelsUp(as_node(merged), -1, 1);
  merged->hasSubLinks |= query->hasSubLinks;
  merged->jointree->quals =
      make_and_qual(merged->jointree->quals, inline_columns(query->jointree->quals, entry, merged));
  merged->targetList =
      reinterpret_cast<List*>(inline_columns(as_node(query->targetList), entry, merged));
  merged->sortClause = query->sortClause;
  merged->limitCount = query->limitCount;
  merged->limitOffset = query->limitOffset;
  merged->limitOption = query->limitOption;
  return merge_subqueries(merged);
}

RelOptInfo* add_unjoined_relation(PlannerInfo* root, RangeTblEntry* entry) {
  root->parse->rtable = lappend(root->parse->rtable, entry);
  const int number = list_length(root->parse->rtable);
  expand_planner_arrays(root, 1);
  root->simple_rte_array[number] = entry;
  RelOptInfo* const relation = build_simple_rel(root, number, nullptr);
  relation->reloptkind = RELOPT_OTHER_MEMBER_REL;  // which the loops over base relations skip
  return relation;
}

Decorrelation::Decorrelation(PlannerInfo* root, Query* subquery)
    : root_(root), number_(list_length(root->parse->rtable) + 1) {
  Query from = *subquery;
  from.jointree = makeFromExpr(subquery->jointree->fromlist, nullptr);
  from.targetList = from.sortClause = NIL;
  from.limitCount = from.limitOffset = nullptr;
  from.limitOption = LIMIT_OPTION_COUNT;
  query_ = copy_of(&from);
}

TargetEntry* Decorrelation::column_for(Node* expression) {
  auto* const wanted = reinterpret_cast<Expr*>(expression);
  if (TargetEntry* const found = tlist_member(wanted, query_->targetList)) return found;
  TargetEntry* const column =
      makeTargetEntry(copy_of(wanted), static_cast<AttrNumber>(list_length(query_->targetList) + 1),
                      name_of(query_, expression), false);
  query_->targetList = lappend(query_->targetList, column);
  return column;
}

// Turns the subquery's own Vars into references to the new relation, one level up.
Node* Decorrelation::refer_to_columns(Node* node, Index depth) {
  if (Var* const var = PGK_AS(Var, node); var != nullptr && var->varlevelsup == depth) {
    Var own = *var;
    own.varlevelsup = 0;
    Var* const reference = makeVarFromTargetEntry(number_, column_for(as_node(&own)));
    reference->varlevelsup = depth + 1;
    return as_node(reference);
  }
  const Index below = PGK_AS(Query, node) != nullptr ? depth + 1 : depth;
  return map_children(node, [&](Node* child) { return refer_to_columns(child, below); });
}

Node* Decorrelation::lift(Node* expression) {
  // Folded while its columns are still a level up. From version 19 on, folding looks up the
  // relations of its own level, and the new one is not among them yet.
  Node* const lifted =
      copy_of(eval_const_expressions(root_, refer_to_columns(copy_of(expression), 0)));
  IncrementVarSublevelsUp(lifted, -1, 1);
  return lifted;
}

List* Decorrelation::split_conditions(Node* conditions, bool are_all_needed) {
  if (is_andclause(conditions)) {
    List* lifted = NIL;
    for (Node* const part : Items<Node>(PGK_AS(BoolExpr, conditions)->args))
      lifted = list_concat(lifted, split_conditions(part, are_all_needed));
    return lifted;
  }
  if (contain_vars_of_level(conditions, 1) || (!are_all_needed && can_fail(conditions)))
    return make_ands_implicit(reinterpret_cast<Expr*>(lift(conditions)));
  query_->jointree->quals = make_and_qual(query_->jointree->quals, copy_of(conditions));
  return NIL;
}

Var* Decorrelation::as_column(Node* expression) {
  return makeVarFromTargetEntry(number_, column_for(expression));
}

// Equal ones get one parameter, so that a score with a model in a subquery is known again.
Node* Decorrelation::plan_subqueries(Node* node) {
  if (PGK_AS(SubLink, node) == nullptr)
    return map_children(node, [&](Node* child) { return plan_subqueries(child); });
  for (const List* const earlier : Items<List>(parameters_)) {
    if (equal(linitial(earlier), node)) return copy_of(as_node(lsecond(earlier)));
  }
  Node* const planned = SS_process_sublinks(root_, node, false);
  if (IsA(planned, Param)) parameters_ = lappend(parameters_, list_of(node, planned));
  return planned;
}

Node* Decorrelation::finish(Node* lifted) {
  Node* const planned = plan_subqueries(lifted);
  return root_->query_level > 1 ? SS_replace_correlation_vars(root_, planned) : planned;
}

bool Decorrelation::reads_outer_row() const { return contain_vars_of_level(as_node(query_), 1); }

RelOptInfo* Decorrelation::add_relation() {
  const Items<TargetEntry> columns(query_->targetList);
  auto* const entry = makeNode(RangeTblEntry);
  entry->rtekind = RTE_SUBQUERY;
  entry->subquery = query_;
  entry->eref = makeAlias("targets", NIL);
  for (const TargetEntry* const column : columns)
    entry->eref->colnames = lappend(entry->eref->colnames, makeString(column->resname));
  RelOptInfo* const relation = add_unjoined_relation(root_, entry);
  for (TargetEntry* const column : columns) {
    relation->reltarget->exprs =
        lappend(relation->reltarget->exprs, makeVarFromTargetEntry(number_, column));
  }
  relation->subroot = plan_subquery(root_, copy_of(query_));
  set_subquery_size_estimates(root_, relation);
  const RelOptInfo* const planned = fetch_upper_rel(relation->subroot, UPPERREL_FINAL, nullptr);
  relation->consider_parallel = planned->consider_parallel;
  relation->cheapest_total_path = subquery_path(root_, relation, planned->cheapest_total_path);
  for (Path* const path : Items<Path>(planned->pathlist))
    relation->pathlist = lappend(relation->pathlist, subquery_path(root_, relation, path));
  if (planned->consider_parallel && planned->partial_pathlist != NIL)
    relation->partial_pathlist =
        list_of(subquery_path(root_, relation, Items<Path>(planned->partial_pathlist)[0]));
  return relation;
}

}  // namespace pgk::postgres::join

#include "postgres/array_planning/array_length.h"

#include <optional>
#include <utility>

#include "postgres/support/nodes.h"

namespace pgk::postgres {
namespace {

using Length = std::optional<double>;

// What PostgreSQL takes an unknown set for. Its guess for an unknown array, 10, would mislead.
constexpr double kUnknownLength = 1000;

// For an output of a query that is already planned, if it is an aggregate such as array_agg.
Length aggregated_length(PlannerInfo* query, int column) {
  if (query == nullptr || column < 1) return std::nullopt;
  const auto* const aggregate = Items<TargetEntry>(query->parse->targetList)[column - 1]->expr;
  if (!IsA(aggregate, Aggref)) return std::nullopt;
  int only = 0;
  const RelOptInfo* input = nullptr;
  if (bms_get_singleton_member(query->all_baserels, &only)) {
    input = find_base_rel(query, only);
  } else if (query->join_rel_list != NIL) {
    input = Items<RelOptInfo>(query->join_rel_list).back();
  } else {
    return std::nullopt;
  }
  const Path* const groups =
      fetch_upper_rel(query, UPPERREL_GROUP_AGG, nullptr)->cheapest_total_path;
  return input->rows / (groups == nullptr ? 1 : std::max(groups->rows, 1.0));
}

// ARRAY(SELECT ...) and (SELECT array_agg(...) ...) have become parameters by now.
Length subquery_length(PlannerInfo* root, const Param& parameter) {
  for (; root != nullptr && parameter.paramkind == PARAM_EXEC; root = root->parent_root) {
    for (const SubPlan* subplan : Items<SubPlan>(root->init_plans)) {
      if (!list_member_int(subplan->setParam, parameter.paramid)) continue;
      if (subplan->subLinkType == ARRAY_SUBLINK)
        return Items<Plan>(root->glob->subplans)[subplan->plan_id - 1]->plan_rows;
      return aggregated_length(Items<PlannerInfo>(root->glob->subroots)[subplan->plan_id - 1], 1);
    }
  }
  return std::nullopt;
}

// ANALYZE keeps the mean number of distinct elements, of the arrays that are not huge.
Length analyzed_length(PlannerInfo* root, Node* array) {
  VariableStatData variable;
  examine_variable(root, array, 0, &variable);
  Length length;
  if (AttStatsSlot counts; HeapTupleIsValid(variable.statsTuple) &&
                           get_attstatsslot(&counts, variable.statsTuple, STATISTIC_KIND_DECHIST,
                                            InvalidOid, ATTSTATSSLOT_NUMBERS)) {
    length = counts.numbers[counts.nnumbers - 1];
    free_attstatsslot(&counts);
  }
  ReleaseVariableStats(variable);
  return length;
}

Length column_length(PlannerInfo* root, Var& column) {
  if (column.varlevelsup != 0 || std::cmp_greater_equal(column.varno, root->simple_rel_array_size))
    return std::nullopt;
  const RelOptInfo* const relation = root->simple_rel_array[column.varno];
  if (relation == nullptr) return std::nullopt;
  if (relation->rtekind == RTE_SUBQUERY)
    return aggregated_length(relation->subroot, column.varattno);
  return analyzed_length(root, reinterpret_cast<Node*>(&column));
}

Length known_length(PlannerInfo* root, Node* array) {
  if (auto* const cast = PGK_AS(ArrayCoerceExpr, array))
    return known_length(root, reinterpret_cast<Node*>(cast->arg));
  if (auto* const cast = PGK_AS(RelabelType, array))
    return known_length(root, reinterpret_cast<Node*>(cast->arg));
  if (const auto* const list = PGK_AS(ArrayExpr, array)) return list_length(list->elements);
  if (const auto* const constant = PGK_AS(Const, array)) {
    if (constant->constisnull) return 0;
    ArrayType* const value = DatumGetArrayTypeP(constant->constvalue);
    return ARR_NDIM(value) == 0 ? 0 : ARR_DIMS(value)[0];
  }
  if (root == nullptr) return std::nullopt;
  if (const auto* const parameter = PGK_AS(Param, array)) return subquery_length(root, *parameter);
  if (auto* const column = PGK_AS(Var, array)) return column_length(root, *column);
  return std::nullopt;
}

}  // namespace

double expected_length(PlannerInfo* root, Node* array) {
  return known_length(root, array).value_or(kUnknownLength);
}

}  // namespace pgk::postgres

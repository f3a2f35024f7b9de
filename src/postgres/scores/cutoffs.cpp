#include "postgres/scores/cutoffs.h"

#include <cmath>

#include "postgres/scores/possible.h"
#include "postgres/support/nodes.h"

namespace pgk::postgres {
namespace {

struct BtreeOperator {
  Oid family;
  int strategy;
};

std::optional<BtreeOperator> as_btree_operator(Oid operation) {
  constexpr Oid kNumericFamily = 1988;
  for (const Oid family : {kFloatFamily, Oid{INTEGER_BTREE_FAM_OID}, kNumericFamily}) {
    if (const int strategy = get_op_opfamily_strategy(operation, family))
      return BtreeOperator{family, strategy};
  }
  return std::nullopt;
}

}  // namespace

bool is_fixed(Node* expression) {
  return !contain_var_clause(expression) && !contain_volatile_functions(expression);
}

std::optional<bool> is_ascending(Oid comparison) {
  const std::optional<BtreeOperator> known = as_btree_operator(comparison);
  if (!known || known->strategy == BTEqualStrategyNumber) return std::nullopt;
  return known->strategy < BTEqualStrategyNumber;
}

std::optional<Cutoff> as_cutoff(Node* clause) {
  if (const std::optional<ScoreExpression> test = as_score(clause))
    return Cutoff{clause, *test, nullptr};
  const auto* const operation = PGK_AS(OpExpr, clause);
  if (operation == nullptr || list_length(operation->args) != 2) return std::nullopt;
  const Items<Node> operands(operation->args);
  for (const int position : {0, 1}) {
    const std::optional<ScoreExpression> score = as_score(operands[position]);
    const std::optional<BtreeOperator> comparison =
        score ? as_btree_operator(operation->opno) : std::nullopt;
    if (!comparison || !is_fixed(operands[1 - position])) continue;

    Cutoff cutoff{clause, *score, operands[1 - position]};
    const bool left_is_less = (position == 0) == score->function().is_distance();
    if (comparison->strategy != BTEqualStrategyNumber)
      return left_is_less == (comparison->strategy < BTEqualStrategyNumber) ? std::optional(cutoff)
                                                                            : std::nullopt;
    OpExpr* const weaker = copy_of(operation);
    Oid left = InvalidOid;
    Oid right = InvalidOid;
    op_input_types(operation->opno, &left, &right);
    weaker->opno = get_opfamily_member(
        comparison->family, left, right,
        left_is_less ? BTLessEqualStrategyNumber : BTGreaterEqualStrategyNumber);
    weaker->opfuncid = get_opcode(weaker->opno);
    return Cutoff{as_node(weaker), *score, cutoff.bound, true};
  }
  return std::nullopt;
}

double expected_value(PlannerInfo* root, Node* expression, double usual) {
  const auto* const constant = PGK_AS(Const, estimate_expression_value(root, expression));
  if (constant == nullptr || constant->constisnull) return usual;
  const Oid type = getBaseType(constant->consttype);
  return number_of(type) ? to_double(constant->constvalue, type) : usual;
}

double expected_least_score(PlannerInfo* root, const Cutoff& cutoff) {
  const search::Traits traits = cutoff.score.term.expected_comparison().measure().traits();
  const double value = cutoff.bound == nullptr ? NAN : expected_value(root, cutoff.bound, NAN);
  const double bound =
      std::isnan(value) ? traits.usual_cutoff : cutoff.score.function().score_of(value);
  return std::fmax(std::fmin(bound, traits.highest_score), traits.lowest_score);
}

double most_rows_of(const PlannerInfo* root, const Bitmapset* relations) {
  double rows = 1;
  for (int number = -1; (number = bms_next_member(relations, number)) >= 0;) {
    // An outer join has a number too, but no relation.
    if (const RelOptInfo* const relation = root->simple_rel_array[number])
      rows = std::max(rows, relation->rows);
  }
  return rows;
}

// Tables are matched because they have things in common, as if each row had one counterpart.
double with_counterparts(PlannerInfo* root, Node* condition, double by_chance) {
  return std::min(by_chance + 1 / most_rows_of(root, pull_varnos(root, condition)), 1.0);
}

double selectivity_of(PlannerInfo* root, const Cutoff& cutoff) {
  return with_counterparts(root, as_node(cutoff.score.sql),
                           cutoff.score.term.expected_comparison().measure().share_reaching(
                               expected_least_score(root, cutoff)));
}

}  // namespace pgk::postgres

#include "postgres/scores/cutoffs.h"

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

}  // namespace pgk::postgres

#include "postgres/scores/sides.h"

#include "postgres/scores/cutoffs.h"
#include "postgres/support/nodes.h"

namespace pgk::postgres {

std::optional<SideIndex> Sides::of(Node* expression) const {
  const Bitmapset* const read = pull_varnos(root_, expression);
  if (contain_volatile_functions(expression)) return std::nullopt;
  if (bms_is_empty(read)) return asker_ == kAnything ? std::optional(kOuter) : std::nullopt;
  if (bms_is_subset(read, inner_)) return kInner;
  return bms_overlap(read, inner_) ? std::nullopt : std::optional(kOuter);
}

// Which of the two is of the outer side, if the other is of the inner.
std::optional<int> Sides::outer_position(const std::array<Node*, 2>& operands) const {
  const std::optional<SideIndex> first = of(operands[0]);
  const std::optional<SideIndex> second = of(operands[1]);
  if (!first || !second || first == second) return std::nullopt;
  return first == kOuter ? 0 : 1;
}

std::optional<Term> Sides::searched(Term term) const {
  const std::optional<int> outer = outer_position(term.texts);
  Node* const options = as_node(term.options);
  term.is_mirrored = outer == 1 && term.measure().mirrored != nullptr;
  if (!outer || !(term.is_mirrored || term.may_ask_by(*outer)) ||
      !(asker_ == kAnything ? of(options) == kOuter : is_fixed(options)))
    return std::nullopt;
  if (outer == 1) std::ranges::reverse(term.texts);
  return term;
}

std::optional<Equality> Sides::as_equality(Node* clause) const {
  const auto* const operation = PGK_AS(OpExpr, clause);
  if (operation == nullptr || list_length(operation->args) != 2) return std::nullopt;
  const Items<Node> operands(operation->args);
  Equality equality{{operands[0], operands[1]}, {}, operation->inputcollid};
  const std::optional<int> outer = outer_position(equality.operands);
  if (!outer || !op_hashjoinable(operation->opno, exprType(operands[0])) ||
      !op_strict(operation->opno) ||
      !get_op_hash_functions(operation->opno, equality.hash_functions.data(),
                             &equality.hash_functions[1])) {
    return std::nullopt;
  }
  if (outer == 1) {
    std::ranges::reverse(equality.operands);
    std::ranges::reverse(equality.hash_functions);
  }
  return equality;
}

double selectivity_between(const Sides& sides, List* conditions) {
  auto* const join = makeNode(SpecialJoinInfo);
  join->jointype = JOIN_INNER;
  join->min_lefthand = join->syn_lefthand =
      bms_difference(pull_varnos(sides.root(), as_node(conditions)), sides.inner());
  join->min_righthand = join->syn_righthand = sides.inner();
  return clauselist_selectivity(sides.root(), conditions, 0, JOIN_INNER, join);
}

}  // namespace pgk::postgres

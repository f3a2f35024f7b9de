#include "postgres/join/planner/conditions.h"

#include "postgres/support/nodes.h"

namespace pgk::postgres::join {
namespace {

// Where the greater value stands in a comparison of floats.
std::optional<int> greater_position(Oid function) {
  switch (function) {
    case F_FLOAT8GE:
    case F_FLOAT8GT:
    case F_FLOAT84GE:
    case F_FLOAT84GT:
      return 0;
    case F_FLOAT8LE:
    case F_FLOAT8LT:
    case F_FLOAT48LE:
    case F_FLOAT48LT:
      return 1;
    default:
      return std::nullopt;
  }
}

bool add_equality(const Sides& sides, Candidate& candidate, Node* clause) {
  const auto* const equality = PGK_AS(OpExpr, clause);
  if (equality == nullptr || list_length(equality->args) != 2) return false;
  const std::optional<int> outer = sides.outer_position(equality->args);
  std::array<Oid, 2> hash_functions{};
  if (!outer || !op_hashjoinable(equality->opno, exprType(Items<Node>(equality->args)[0])) ||
      !op_strict(equality->opno) ||
      !get_op_hash_functions(equality->opno, hash_functions.data(), &hash_functions[1])) {
    return false;
  }
  JoinPlan& plan = candidate.plan;
  for (const SideIndex index : {kOuter, kInner}) {
    const int position = index == kOuter ? *outer : 1 - *outer;
    SidePlan& side = plan.sides[index];
    side.keys = lappend(side.keys, list_nth(equality->args, position));
    side.hash_functions = lappend_oid(side.hash_functions, hash_functions[position]);
  }
  plan.key_collations = lappend_oid(plan.key_collations, equality->inputcollid);
  candidate.equalities = lappend(candidate.equalities, clause);
  return true;
}

void place(const Sides& sides, Candidate& candidate, Node* clause) {
  JoinPlan& plan = candidate.plan;
  const auto add_to = [&](List*& filter) { filter = lappend(filter, clause); };
  if (add_cutoff(candidate, clause)) {
    plan.has_null_scores = false;
  } else if (is_fixed(clause)) {
    add_to(plan.sides[kOuter].filter);
  } else if (const std::optional<SideIndex> side = sides.of(clause)) {
    add_to(plan.sides[*side].filter);
  } else if (add_equality(sides, candidate, clause)) {
    add_to(plan.pair_filter);  // blocks are told apart only by a hash
  } else {
    const auto is_score = [&](Node* node) { return equal(node, candidate.score.expression); };
    add_to(contains(clause, is_score) ? plan.score_filter : plan.pair_filter);
    plan.has_rejections = true;
  }
}

}  // namespace

bool is_fixed(Node* expression) {
  return !contain_var_clause(expression) && !contain_volatile_functions(expression);
}

std::optional<Cutoff> as_cutoff(Node* clause) {
  auto* const comparison = PGK_AS(OpExpr, clause);
  if (comparison == nullptr) return std::nullopt;
  set_opfuncid(comparison);
  const std::optional<int> position = greater_position(comparison->opfuncid);
  if (!position) return std::nullopt;
  const std::optional<ScoreCall> score = as_score_call(Items<Node>(comparison->args)[*position]);
  if (!score) return std::nullopt;
  const Cutoff cutoff{comparison, *score, *position};
  return is_fixed(cutoff.bound()) ? std::optional(cutoff) : std::nullopt;
}

std::optional<SideIndex> Sides::of(Node* expression) const {
  const Bitmapset* const read = pull_varnos(root_, expression);
  if (bms_is_empty(read) || contain_volatile_functions(expression)) return std::nullopt;
  if (bms_is_subset(read, inner_)) return kInner;
  return bms_overlap(read, inner_) ? std::nullopt : std::optional(kOuter);
}

std::optional<int> Sides::outer_position(List* arguments) const {
  const std::optional<SideIndex> first = of(Items<Node>(arguments)[0]);
  const std::optional<SideIndex> second = of(Items<Node>(arguments)[1]);
  if (!first || !second || first == second) return std::nullopt;
  return first == kOuter ? 0 : 1;
}

bool Sides::can_search_by(const ScoreCall& score) const {
  return outer_position(score.arguments) && is_fixed(as_node(score.options()));
}

Candidate make_candidate(const Sides& sides, const ScoreCall& score, List* conditions) {
  Candidate candidate{.plan = {.function = score.function,
                               .function_oid = lappend_oid(NIL, score.oid),
                               .arguments = score.arguments,
                               .outer_argument = sides.outer_position(score.arguments).value_or(0),
                               .has_null_scores = true},
                      .score = score};
  for (Node* const clause : Items<Node>(conditions)) place(sides, candidate, clause);
  return candidate;
}

bool add_cutoff(Candidate& candidate, Node* clause) {
  const std::optional<Cutoff> cutoff = as_cutoff(clause);
  if (!cutoff || !cutoff->score.is_like(candidate.score)) return false;
  // Only the same spelling is resolved to the scan tuple's score.
  OpExpr* const copy = copy_of(cutoff->clause);
  lfirst(list_nth_cell(copy->args, cutoff->score_position)) = candidate.score.expression;
  candidate.plan.cutoffs = lappend(candidate.plan.cutoffs, copy);
  return true;
}

}  // namespace pgk::postgres::join

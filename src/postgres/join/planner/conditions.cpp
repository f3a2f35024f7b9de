#include "postgres/join/planner/conditions.h"

#include "postgres/join/planner/failures.h"

namespace pgk::postgres::join {
namespace {

void add_score_column(Candidate& candidate, const ScoreExpression& score) {
  if (list_member(candidate.score_columns, score.sql)) return;
  JoinPlan& plan = candidate.plan;
  candidate.score_columns = lappend(candidate.score_columns, score.sql);
  plan.functions = lappend_int(plan.functions, score.term.function);
  plan.function_oids = lappend_oid(plan.function_oids, score.oid);
  plan.arguments =
      lappend(plan.arguments,
              list_concat(list_of(score.term.texts[0], score.term.texts[1]), score.term.options));
}

bool add_equality(const Sides& sides, Candidate& candidate, Node* clause) {
  const auto* const equality = PGK_AS(OpExpr, clause);
  if (equality == nullptr || list_length(equality->args) != 2) return false;
  const Items<Node> operands(equality->args);
  const std::optional<int> outer = sides.outer_position({operands[0], operands[1]});
  std::array<Oid, 2> hash_functions{};
  if (!outer || !op_hashjoinable(equality->opno, exprType(operands[0])) ||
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
  if (const std::optional<Cutoff> cutoff = add_cutoff(candidate, clause)) {
    plan.has_null_scores = false;
    if (!cutoff->is_weaker) return;
  }
  if (is_fixed(clause)) {
    add_to(plan.sides[kOuter].filter);
  } else if (const std::optional<SideIndex> side = sides.of(clause);
             side && !(contain_subplans(clause) && can_fail(clause))) {
    add_to(plan.sides[*side].filter);
  } else if (add_equality(sides, candidate, clause)) {
    add_to(plan.pair_filter);  // blocks are told apart only by a hash
  } else {
    const auto is_score = [&](const ScoreExpression& score) {
      return score.term.is_like(candidate.plan.term);
    };
    add_to(has_score(clause, is_score) ? plan.score_filter : plan.pair_filter);
    add_score_columns(candidate, clause);
    plan.has_rejections = true;
  }
}

}  // namespace

std::optional<SideIndex> Sides::of(Node* expression) const {
  const Bitmapset* const read = pull_varnos(root_, expression);
  if (bms_is_empty(read) || contain_volatile_functions(expression)) return std::nullopt;
  if (bms_is_subset(read, inner_)) return kInner;
  return bms_overlap(read, inner_) ? std::nullopt : std::optional(kOuter);
}

std::optional<int> Sides::outer_position(const std::array<Node*, 2>& operands) const {
  const std::optional<SideIndex> first = of(operands[0]);
  const std::optional<SideIndex> second = of(operands[1]);
  if (!first || !second || first == second) return std::nullopt;
  return first == kOuter ? 0 : 1;
}

bool Sides::can_search_by(const ScoreExpression& score) const {
  const std::optional<int> outer = outer_position(score.term.texts);
  return outer && score.term.may_ask_by(*outer) && is_fixed(as_node(score.term.options));
}

Candidate make_candidate(const Sides& sides, const ScoreExpression& score, List* conditions) {
  Candidate candidate{.plan = {.term = score.term, .has_null_scores = true}};
  if (sides.outer_position(score.term.texts) == 1) std::ranges::reverse(candidate.plan.term.texts);
  add_score_column(candidate, score);
  for (Node* const clause : Items<Node>(conditions)) place(sides, candidate, clause);
  return candidate;
}

void add_score_columns(Candidate& candidate, void* expression) {
  has_score(expression, [&](const ScoreExpression& score) {
    if (score.term.is_like(candidate.plan.term) && !score.function().has_ceiling &&
        score.function().longest_bytes >=
            score_function(candidate.plan.term.function).longest_bytes) {
      add_score_column(candidate, score);
    }
    return false;
  });
}

std::optional<Cutoff> add_cutoff(Candidate& candidate, Node* clause) {
  const std::optional<Cutoff> cutoff = as_cutoff(clause);
  if (!cutoff || !cutoff->score.term.is_like(candidate.plan.term) ||
      !is_fixed(as_node(cutoff->score.term.options)))
    return std::nullopt;
  add_score_column(candidate, cutoff->score);
  candidate.plan.cutoffs = lappend(candidate.plan.cutoffs, cutoff->clause);
  return cutoff;
}

}  // namespace pgk::postgres::join

#include "postgres/join/planner/conditions.h"

#include "postgres/join/planner/failures.h"

namespace pgk::postgres::join {
namespace {

void add_score_column(Candidate& candidate, const ScoreCall& call) {
  if (list_member(candidate.score_columns, call.expression)) return;
  JoinPlan& plan = candidate.plan;
  candidate.score_columns = lappend(candidate.score_columns, call.expression);
  plan.functions = lappend_int(plan.functions, call.number);
  plan.function_oids = lappend_oid(plan.function_oids, call.oid);
  plan.arguments = lappend(plan.arguments, call.arguments);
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
    const auto is_score = [&](const ScoreCall& call) { return call.is_like(candidate.score); };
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
  Candidate candidate{.plan = {.outer_argument = sides.outer_position(score.arguments).value_or(0),
                               .has_null_scores = true},
                      .score = score};
  add_score_column(candidate, score);
  for (Node* const clause : Items<Node>(conditions)) place(sides, candidate, clause);
  return candidate;
}

void add_score_columns(Candidate& candidate, void* expression) {
  has_score(expression, [&](const ScoreCall& call) {
    if (call.is_like(candidate.score) && !call.function().has_ceiling &&
        call.function().longest_bytes >= candidate.score.function().longest_bytes) {
      add_score_column(candidate, call);
    }
    return false;
  });
}

std::optional<Cutoff> add_cutoff(Candidate& candidate, Node* clause) {
  const std::optional<Cutoff> cutoff = as_cutoff(clause);
  if (!cutoff || !cutoff->score.is_like(candidate.score) ||
      !is_fixed(as_node(cutoff->score.options())))
    return std::nullopt;
  add_score_column(candidate, cutoff->score);
  candidate.plan.cutoffs = lappend(candidate.plan.cutoffs, cutoff->clause);
  return cutoff;
}

}  // namespace pgk::postgres::join

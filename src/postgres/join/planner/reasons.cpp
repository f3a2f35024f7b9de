#include "postgres/join/planner/reasons.h"

#include "postgres/join/planner/conditions.h"
#include "postgres/support/nodes.h"

namespace pgk::postgres::join {
namespace {

bool scores_pairs(PlannerInfo* root, void* expression) {
  return has_score(expression, [&](const ScoreExpression& score) {
    return NumRelids(root, as_node(score.sql)) > 1;
  });
}

const char* fault_of(PlannerInfo* root, Node* clause) {
  if (contain_volatile_functions(clause)) return "an argument is volatile";
  const auto shares_table = [&](const ScoreExpression& score) {
    return bms_overlap(pull_varnos(root, score.term.texts[0]),
                       pull_varnos(root, score.term.texts[1]));
  };
  if (has_score(clause, [](const ScoreExpression& score) {
        return !is_fixed(as_node(score.term.options));
      }))
    return "the options differ from row to row";
  if (has_score(clause, shares_table)) return "both texts read the same table";
  return estimate_condition(root, clause)
             ? nullptr
             : "the condition may hold for most pairs, as far as their scores tell";
}

}  // namespace

void leave_alone(void* about, const char* since) {
  if (message_level_is_interesting(DEBUG1) && has_score(about))
    ereport(DEBUG1, errmsg_internal("pg_kernels plans no Fuzzy Join, since %s", since));
}

void explain_unplanned_scores(PlannerInfo* root, RelOptInfo* relation) {
  if (!message_level_is_interesting(DEBUG1)) return;
  const auto comes_first = [&](Relids relations) {
    return std::cmp_equal(bms_next_member(relations, -1), relation->relid);
  };
  for (const RestrictInfo* const condition : Items<RestrictInfo>(relation->joininfo)) {
    if (!comes_first(condition->clause_relids) || !scores_pairs(root, condition->clause)) continue;
    if (const char* const fault = fault_of(root, as_node(condition->clause)))
      leave_alone(condition->clause, fault);
  }
}

void explain_unplanned_order(PlannerInfo* root, const RelOptInfo* join) {
  if (!message_level_is_interesting(DEBUG1)) return;
  Query* const query = root->parse;
  const bool is_planned = std::ranges::any_of(
      Items<Path>(join->pathlist), [](const Path* path) { return IsA(path, CustomPath); });
  if (!is_planned && scores_pairs(root, query->targetList) && !scores_pairs(root, query->jointree))
    leave_alone(query, "the score has no cutoff, and more than the best pairs may be needed");
}

}  // namespace pgk::postgres::join

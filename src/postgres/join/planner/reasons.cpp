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
  if (is_orclause(clause)) return "the score's condition is under OR";
  const std::optional<Cutoff> cutoff = as_cutoff(clause);
  if (!cutoff)
    return "the condition is not a score >=, or a distance <=, a constant or a parameter";
  const ScoreExpression& score = cutoff->score;
  if (contain_volatile_functions(clause)) return "an argument is volatile";
  if (!is_fixed(as_node(score.term.options))) return "the options differ from row to row";
  const bool shares_table =
      bms_overlap(pull_varnos(root, score.term.texts[0]), pull_varnos(root, score.term.texts[1]));
  return shares_table ? "both texts read the same table" : nullptr;
}

// A subquery in an expression is planned before its parent has set up its relations.
bool is_in_expression(const PlannerInfo* root) {
  return root->parent_root != nullptr && root->parent_root->simple_rel_array == nullptr;
}

bool is_update(const PlannerInfo* parent) { return parent->parse->commandType == CMD_UPDATE; }

constexpr const char* kInExpression =
    "the score is in a subquery that runs for each row; write a LATERAL join";
// A LATERAL subquery may not read the table that is updated.
constexpr const char* kInUpdate =
    "the score is in a subquery that runs for each row; name the table again in FROM, with a "
    "LATERAL join, and match its rows by their key";

bool scores_outer_row(void* expression) {
  return has_score(expression, [](const ScoreExpression& score) {
    return !bms_is_empty(pull_paramids(score.sql)) && contain_var_clause(as_node(score.sql));
  });
}

}  // namespace

void leave_alone(void* about, const char* since) {
  if (message_level_is_interesting(DEBUG1) && has_score(about, [](auto&) { return true; }))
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

  if (!comes_first(root->all_baserels)) return;
  Query* const query = root->parse;
  if (is_in_expression(root) &&
      (scores_outer_row(query->targetList) || scores_outer_row(query->jointree))) {
    leave_alone(query, is_update(root->parent_root) ? kInUpdate : kInExpression);
  } else if (scores_pairs(root, query->targetList) && !scores_pairs(root, query->jointree)) {
    leave_alone(query, "the score has no cutoff");
  }
}

}  // namespace pgk::postgres::join

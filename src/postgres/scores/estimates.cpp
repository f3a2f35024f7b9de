#include "postgres/scores/estimates.h"

#include <cmath>

#include "postgres/scores/possible.h"
#include "postgres/support/nodes.h"

namespace pgk::postgres {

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

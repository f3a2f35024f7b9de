#include "postgres/join/planner/costs.h"

#include "postgres/scores/estimates.h"
#include "postgres/support/nodes.h"
#include "postgres/support/versions.h"
#include "search/estimate.h"

namespace pgk::postgres::join {
namespace {

// What cpu_operator_cost stands for, going by the scalar's time and its COST.
constexpr double kOperatorSeconds = 20e-9;
// The planner cannot see the engine's threads or its GPU. This much is taken for granted, which
// also keeps a search that JIT cannot speed up from setting it off.
constexpr double kEngineSpeedup = 32;

// Where the planner cannot know.
constexpr double kUsualLimit = 10;
constexpr int kUsualTextBytes = 20;

// Comparisons that sorting a held row takes.
constexpr double kComparisonsToReorder = 10;

const SpecialJoinInfo* existence_test_of(PlannerInfo* root, const RestrictInfo* condition) {
  for (const SpecialJoinInfo* const join : Items<SpecialJoinInfo>(root->join_info_list)) {
    if ((join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI) &&
        bms_overlap(condition->clause_relids, join->syn_lefthand) &&
        bms_overlap(condition->clause_relids, join->syn_righthand)) {
      return join;
    }
  }
  return nullptr;
}

search::Shape shape_of(PlannerInfo* root, List* texts, size_t field_count, double rows) {
  int bytes = kUsualTextBytes * static_cast<int>(field_count);
  const auto* const column = PGK_AS(Var, without_relabel(Items<Expr>(texts)[0]));
  if (column != nullptr && list_length(texts) == 1) {
    const RelOptInfo* const relation = find_base_rel(root, static_cast<int>(column->varno));
    bytes = std::max(relation->attr_widths[column->varattno - relation->min_attr], 1);
  }
  const double entries = std::min<double>(rows, kMaxEntries);
  return {static_cast<size_t>(entries), static_cast<size_t>(entries * bytes)};
}

Cost reading_cost(PlannerInfo* root, const JoinPlan& plan, SideIndex side) {
  const auto cost_of = [&](const SidePlan& own) {
    return list_length(own.keys) * cpu_operator_cost +
           cost_each(root, list_of(own.keys, own.filter));
  };
  // An inner row is also held, and fetched again from wherever it lies.
  Cost cost = (side == kInner ? 2 : 1) * cpu_tuple_cost + cost_of(plan.sides[side]);
  for (const SearchPlan& search : plan.searches)
    cost += cost_of(search.sides[side]) + cost_each(root, search.texts(side));
  return cost;
}

// Of one search, and of testing the pairs that it finds, whose number it adds to `pairs`.
Cost searching_cost(const Pairing& pairing, size_t number, const Path& outer, const Path& inner,
                    double& pairs) {
  PlannerInfo* const root = pairing.root;
  const Candidate& candidate = pairing.candidate;
  const JoinPlan& plan = candidate.plan;
  const SearchPlan& search = plan.searches[number];
  const Prospect& prospect = candidate.prospects[number];
  const double reaching = with_counterparts(
      root, as_node(list_of(search.texts(kOuter), search.texts(kInner), candidate.covered)),
      prospect.share);
  const double found = inner.parent->rows * pairing.in_block * reaching;
  double depth = std::max(found, 1.0);
  uint32_t k = search::kEvery;
  if (plan.ordering != SearchOrder::kNone || (plan.tests_existence() && !plan.is_ranked())) {
    const double wanted = plan.is_ranked() && plan.scope != Scope::kOverall
                              ? expected_value(root, plan.limit, kUsualLimit)
                              : 1;
    depth = std::clamp(wanted / std::max(share_not_rejected(pairing), 1e-10), 1.0, depth);
    k = static_cast<uint32_t>(std::min<double>(depth, kMaxEntries));
  }
  const double own_pairs = outer.rows * std::min(depth, found);
  pairs += own_pairs;
  const Cost testing =
      own_pairs * (cpu_tuple_cost + cost_each(root, plan.pair_filter) +
                   (plan.functions == NIL ? cost_each(root, plan.score_filter) : 0));
  if (search.terms.empty()) return testing;

  const search::Measure& measure = prospect.comparison.measure();
  const size_t fields = measure.traits().field_count;
  const search::Shape queries = shape_of(root, search.texts(kOuter), fields, outer.parent->rows);
  const search::Shape targets = shape_of(root, search.texts(kInner), fields, inner.parent->rows);
  const double seconds =
      search::seconds_to_prepare(queries, targets) +
      search::seconds_to_scan(measure, queries, targets, pairing.in_block, prospect.cutoff, k);
  return testing + seconds / kEngineSpeedup / kOperatorSeconds * cpu_operator_cost;
}

// Bare clauses do not carry the estimates that estimate_cutoffs() has left.
double rows_without_us(const Pairing& pairing) {
  const JoinPlan& plan = pairing.candidate.plan;
  if (plan.is_ranked() || plan.tests_existence()) return pairing.join->rows;
  const double passing = selectivity_between(Sides(pairing.root, pairing.inner->relids),
                                             extract_actual_clauses(pairing.restrictions, false));
  return std::max(pairing.outer->rows * pairing.inner->rows * passing, pairing.join->rows);
}

}  // namespace

Cost cost_each(PlannerInfo* root, void* expression) {
  QualCost cost;
  cost_qual_eval_node(&cost, as_node(expression), root);
  return cost.per_tuple;
}

bool estimate_cutoffs(PlannerInfo* root, List* conditions) {
  bool has_cutoff = false;
  for (RestrictInfo* const condition : Items<RestrictInfo>(conditions)) {
    const std::optional<double> share = estimate_condition(root, as_node(condition->clause));
    if (!share) continue;
    has_cutoff = true;
    condition->norm_selec = *share;
    // For EXISTS it is the share of rows with a match. Half is least wrong for NOT EXISTS too.
    condition->outer_selec =
        existence_test_of(root, condition) != nullptr ? 0.5 : condition->norm_selec;
  }
  return has_cutoff;
}

double block_selectivity(const Pairing& pairing) {
  return selectivity_between(Sides(pairing.root, pairing.candidate.inner->relids),
                             pairing.candidate.equalities);
}

double share_not_rejected(const Pairing& pairing) {
  const Candidate& candidate = pairing.candidate;
  return selectivity_between(Sides(pairing.root, candidate.inner->relids),
                             list_difference_ptr(candidate.plan.pair_filter, candidate.equalities));
}

void set_costs(const Pairing& pairing, Demand demand, CustomPath& path) {
  PlannerInfo* const root = pairing.root;
  const Candidate& candidate = pairing.candidate;
  const JoinPlan& plan = candidate.plan;
  const Path& outer = *Items<Path>(path.custom_paths)[kOuter];
  const Path& inner = *Items<Path>(path.custom_paths)[kInner];
  double pairs = 0;
  Cost searching = 0;
  for (size_t i = 0; i < plan.searches.size(); ++i)
    searching += searching_cost(pairing, i, outer, inner, pairs);

  Path& join = path.path;
  join.startup_cost = inner.total_cost + inner.rows * reading_cost(root, plan, kInner) +
                      outer.startup_cost + join.pathtarget->cost.startup;
  join.total_cost = join.startup_cost + outer.total_cost - outer.startup_cost +
                    outer.rows * reading_cost(root, plan, kOuter) + searching +
                    join.rows * join.pathtarget->cost.per_tuple;
  if (plan.order_columns != NIL) {
    const Cost sorting = inner.rows * kComparisonsToReorder * cpu_operator_cost;
    join.startup_cost += sorting;
    join.total_cost += sorting;
  }
  if (join.pathkeys != NIL) join.total_cost += pairs * kComparisonsToReorder * cpu_operator_cost;
  if (demand == Demand::kLimit && !plan.is_ranked() && candidate.equalities == NIL)
    join.startup_cost = outer.startup_cost + inner.startup_cost;  // by its head start
  inherit_disabled_nodes(join, outer);
  inherit_disabled_nodes(join, inner);
}

// Its costs stay a little above the loop's, so that a loop which is left to compete can win.
void add_nested_loop(CustomPath& path, Path* loop) {
  path.custom_paths = lappend(path.custom_paths, loop);
  path.path.startup_cost = std::min(path.path.startup_cost, loop->startup_cost + cpu_tuple_cost);
  path.path.total_cost = std::min(path.path.total_cost, loop->total_cost + cpu_tuple_cost);
}

Cost cost_of_hash_join(const Pairing& pairing) {
  if (pairing.candidate.equalities == NIL || pairing.candidate.plan.is_subquery() ||
      !enable_hashjoin)
    return get_float8_infinity();
  const RelOptInfo& outer = *pairing.outer;
  const RelOptInfo& inner = *pairing.inner;
  return outer.cheapest_total_path->total_cost + inner.cheapest_total_path->total_cost +
         (outer.rows + inner.rows) * 2 * cpu_tuple_cost +
         outer.rows * inner.rows * pairing.in_block *
             (cpu_tuple_cost + cost_each(pairing.root, pairing.restrictions));
}

Cost cost_without_us(const Pairing& pairing, const Path& path, List* order) {
  const double wanted = pairing.root->tuple_fraction;
  if (wanted <= 0) return path.total_cost;
  double part = wanted < 1 ? wanted : std::min(wanted / rows_without_us(pairing), 1.0);
  // A sort above it needs all of the first outer row's pairs, or all pairs.
  if (!pathkeys_contained_in(pairing.root->query_pathkeys, order))
    part = order == NIL ? 1 : std::max(part, 1 / pairing.outer->rows);
  return path.startup_cost + part * (path.total_cost - path.startup_cost);
}

void expect_early_end(const Pairing& pairing, double limit, Path& path) {
  const double part = std::min(std::max(path.rows, limit) / rows_without_us(pairing), 1.0);
  path.total_cost = path.startup_cost + part * (path.total_cost - path.startup_cost);
}

}  // namespace pgk::postgres::join

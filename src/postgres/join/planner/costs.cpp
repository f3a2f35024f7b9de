#include "postgres/join/planner/costs.h"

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

// Comparisons that sorting a row back into the outer order takes.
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

search::Shape shape_of(PlannerInfo* root, Expr* text, size_t field_count, double rows) {
  int bytes = kUsualTextBytes * static_cast<int>(field_count);
  if (const auto* const column = PGK_AS(Var, without_relabel(text))) {
    const RelOptInfo* const relation = find_base_rel(root, static_cast<int>(column->varno));
    bytes = std::max(relation->attr_widths[column->varattno - relation->min_attr], 1);
  }
  const double entries = std::min<double>(rows, kMaxEntries);
  return {static_cast<size_t>(entries), static_cast<size_t>(entries * bytes)};
}

Cost reading_cost(PlannerInfo* root, const JoinPlan& plan, SideIndex side) {
  const SidePlan& own = plan.sides[side];
  // An inner row is also held, and fetched again from wherever it lies.
  return (side == kInner ? 2 : 1) * cpu_tuple_cost + list_length(own.keys) * cpu_operator_cost +
         cost_each(root, list_of(plan.text(side), own.keys, own.filter));
}

double selectivity_in_join(PlannerInfo* root, List* conditions, Relids outer, Relids inner) {
  auto* const join = makeNode(SpecialJoinInfo);
  join->jointype = JOIN_INNER;
  join->min_lefthand = join->syn_lefthand = outer;
  join->min_righthand = join->syn_righthand = inner;
  return clauselist_selectivity(root, conditions, 0, JOIN_INNER, join);
}

// Bare clauses do not carry the estimates that estimate_cutoffs() has left.
double rows_without_us(const Pairing& pairing) {
  const JoinPlan& plan = pairing.candidate.plan;
  if (plan.is_ranked() || plan.tests_existence()) return pairing.join->rows;
  const double passing =
      selectivity_in_join(pairing.root, extract_actual_clauses(pairing.restrictions, false),
                          pairing.outer->relids, pairing.inner->relids);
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
    const std::optional<Cutoff> cutoff = as_cutoff(as_node(condition->clause));
    if (!cutoff) continue;
    has_cutoff = true;
    condition->norm_selec = selectivity_of(root, *cutoff);
    // For EXISTS it is the share of rows with a match. Half is least wrong for NOT EXISTS too.
    condition->outer_selec =
        existence_test_of(root, condition) != nullptr ? 0.5 : condition->norm_selec;
  }
  return has_cutoff;
}

double block_selectivity(const Pairing& pairing) {
  return selectivity_in_join(pairing.root, pairing.candidate.equalities, pairing.outer->relids,
                             pairing.candidate.inner->relids);
}

void set_costs(const Pairing& pairing, Demand demand, CustomPath& path) {
  PlannerInfo* const root = pairing.root;
  const Candidate& candidate = pairing.candidate;
  const double in_block = pairing.in_block;
  const JoinPlan& plan = candidate.plan;
  const Path& outer = *Items<Path>(path.custom_paths)[kOuter];
  const Path& inner = *Items<Path>(path.custom_paths)[kInner];
  const measures::Comparison comparison = plan.term.expected_comparison();

  double cutoff = comparison.measure().traits().lowest_score;
  double reaching = 1;
  for (Node* const clause : Items<Node>(plan.cutoffs)) {
    const std::optional<Cutoff> each = as_cutoff(clause);
    if (!each) continue;
    cutoff = std::max(cutoff, expected_least_score(root, *each));
    reaching = std::min(reaching, selectivity_of(root, *each));
  }
  double depth = std::max(inner.rows * in_block * reaching, 1.0);
  uint32_t k = search::kEvery;
  if (plan.is_ranked() || plan.tests_existence()) {
    List* const rejecting = list_difference_ptr(plan.pair_filter, candidate.equalities);
    const double passing =
        selectivity_in_join(root, rejecting, outer.parent->relids, inner.parent->relids);
    const double wanted = plan.is_ranked() ? expected_value(root, plan.limit, kUsualLimit) : 1;
    depth = std::clamp(wanted / std::max(passing, 1e-10), 1.0, depth);
    k = static_cast<uint32_t>(std::min<double>(depth, kMaxEntries));
  }

  const size_t fields = comparison.measure().traits().field_count;
  const search::Shape queries = shape_of(root, plan.text(kOuter), fields, outer.rows);
  const search::Shape targets = shape_of(root, plan.text(kInner), fields, inner.rows);
  const double seconds =
      search::seconds_to_prepare(queries, targets) +
      search::seconds_to_scan(comparison.measure(), queries, targets, in_block, cutoff, k);
  const double pairs = outer.rows * std::min(depth, inner.rows * in_block * reaching);

  Path& join = path.path;
  join.startup_cost = inner.total_cost + inner.rows * reading_cost(root, plan, kInner) +
                      outer.startup_cost + join.pathtarget->cost.startup;
  join.total_cost = join.startup_cost + outer.total_cost - outer.startup_cost +
                    outer.rows * reading_cost(root, plan, kOuter) +
                    seconds / kEngineSpeedup / kOperatorSeconds * cpu_operator_cost +
                    pairs * (cpu_tuple_cost + cost_each(root, plan.pair_filter)) +
                    join.rows * join.pathtarget->cost.per_tuple;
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
  if (pairing.candidate.equalities == NIL || pairing.candidate.plan.is_ranked() || !enable_hashjoin)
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

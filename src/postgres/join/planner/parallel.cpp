#include "postgres/join/planner/parallel.h"

#include "postgres/join/planner/costs.h"
#include "postgres/join/planner/offers.h"
#include "postgres/join/planner/path.h"
#include "postgres/join/planner/plan.h"
#include "postgres/support/versions.h"
#include "runtime/allowed_cores.h"

namespace pgk::postgres::join {
namespace {

// PostgreSQL charges a Gather ten times as much for a row as it does a join, though ours takes
// longer. Beside a parallel path, a serial one pays so many times cpu_tuple_cost more for each.
constexpr double kTrueCostOfRow = 15;

// A search of records or by TF-IDF makes lists of the targets, which each process would repeat.
bool has_one_plain_search(const JoinPlan& plan) {
  return !plan.has_branches && plan.searches[0].terms.size() == 1 &&
         plan.searches[0].terms[0].measure().formula;
}

bool may_run_in_workers(const Pairing& pairing) {
  return pairing.join->consider_parallel &&
         (kWorkersHaveSubtransactions || !needs_subtransactions(pairing.candidate.plan));
}

bool may_be_shared(const Pairing& pairing) {
  const JoinPlan& plan = pairing.candidate.plan;
  // A nested loop may find a match for each row long before it has read a larger inner side.
  const bool reads_inner_anyway =
      !plan.tests_existence() || pairing.candidate.inner->rows <= 2 * pairing.outer->rows;
  return may_run_in_workers(pairing) && has_one_plain_search(plan) && reads_inner_anyway &&
         (pairing.outer->partial_pathlist != NIL ||
          (!plan.is_subquery() && pairing.candidate.inner->partial_pathlist != NIL)) &&
         demand_of(pairing.root, false) == Demand::kEveryRow;
}

// Processes that outnumber the cores would only slow the engine. A table may insist on its number.
int workers_for(const Path& outer_part) {
  if (outer_part.parent->rel_parallel_workers >= 0) return outer_part.parallel_workers;
  return std::min(outer_part.parallel_workers, static_cast<int>(allowed_cores()) - 1);
}

void take_part(const Pairing& pairing, CustomPath& custom, int workers) {
  Path& path = custom.path;
  path.parallel_safe = true;
  path.parallel_workers = workers;
  path.rows = clamp_row_est(path.rows * Items<Path>(custom.custom_paths)[kOuter]->rows /
                            pairing.outer->rows);
}

}  // namespace

void offer_parallel(const Pairing& pairing, CustomPath& serial) {
  if (list_length(serial.custom_paths) > kNestedLoop || !may_be_shared(pairing)) return;
  const RelOptInfo& inner = *pairing.candidate.inner;
  // Charged before the return below, or the order of the sides that cannot be split would win.
  serial.path.total_cost += kTrueCostOfRow * cpu_tuple_cost * (pairing.outer->rows + inner.rows);
  if (pairing.type == JOIN_RIGHT || pairing.outer->partial_pathlist == NIL) return;
  Path* const outer_part = Items<Path>(pairing.outer->partial_pathlist)[0];
  Path* const inner_part = inner.partial_pathlist != NIL
                               ? Items<Path>(inner.partial_pathlist)[0]
                               : get_cheapest_parallel_safe_total_inner(inner.pathlist);
  if (inner_part == nullptr || workers_for(*outer_part) == 0) return;
  CustomPath* const split = make_path(pairing.join, outer_part, pairing.candidate);
  split->custom_paths = list_of(outer_part, inner_part);
  split->path.rows = serial.path.rows;
  take_part(pairing, *split, workers_for(*outer_part));
  split->path.parallel_aware = true;
  set_costs(pairing, Demand::kEveryRow, *split);
  add_partial_path(pairing.join, &split->path);
}

std::optional<Pairing> for_each_worker(const Pairing& pairing) {
  if (pairing.outer->partial_pathlist == NIL || pairing.type == JOIN_RIGHT ||
      pairing.candidate.plan.is_ranked() || !may_run_in_workers(pairing) ||
      get_cheapest_parallel_safe_total_inner(pairing.inner->pathlist) == nullptr) {
    return std::nullopt;
  }
  Pairing own = pairing;
  own.probes = NIL;
  for (Path* const probe : Items<Path>(pairing.probes)) {
    if (probe->parallel_safe) own.probes = lappend(own.probes, probe);
  }
  return own;
}

void make_partial(const Pairing& pairing, CustomPath& path) {
  lsecond(path.custom_paths) = get_cheapest_parallel_safe_total_inner(pairing.inner->pathlist);
  take_part(pairing, path, Items<Path>(path.custom_paths)[kOuter]->parallel_workers);
}

}  // namespace pgk::postgres::join

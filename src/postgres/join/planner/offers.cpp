#include "postgres/join/planner/offers.h"

#include <cmath>

#include "postgres/join/planner/best_pairs.h"
#include "postgres/join/planner/costs.h"
#include "postgres/join/planner/nested_loop.h"
#include "postgres/join/planner/parallel.h"
#include "postgres/join/planner/path.h"
#include "postgres/join/planner/reasons.h"
#include "postgres/join/planner/rivals.h"
#include "postgres/join/planner/row_identity.h"
#include "postgres/scores/estimates.h"
#include "postgres/support/nodes.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::join {
namespace {

// A nested loop that costs this many times the search will not turn out to be quicker.
constexpr double kHopeless = 4;

// Without a cutoff, a row whose pairs are mostly rejected would go through them all, and more
// slowly than a nested loop does.
constexpr double kLeastNotRejected = 0.3;

enum class Wanted { kAllPairs, kBestPairs };

bool recognise(Pairing& pairing, Wanted wanted = Wanted::kAllPairs) {
  List* conditions = NIL;
  List* row_filter = NIL;
  if (IS_OUTER_JOIN(pairing.type)) {
    extract_actual_join_clauses(pairing.restrictions, pairing.join->relids, &conditions,
                                &row_filter);
  } else {
    conditions = extract_actual_clauses(pairing.restrictions, false);
  }

  std::optional<Candidate> candidate;
  if (wanted == Wanted::kBestPairs) {
    if (row_filter == NIL) candidate = recognise_best_pairs(pairing, conditions);
  } else if (const Candidate* const lateral = lateral_candidate(pairing.inner);
             lateral != nullptr && pairing.type != JOIN_RIGHT) {
    candidate = *lateral;
    candidate->plan.output_filter = list_concat_copy(lateral->plan.output_filter, conditions);
  } else {
    candidate = make_candidate(Sides(pairing.root, pairing.inner->relids), conditions);
    if (candidate) candidate->inner = pairing.inner;
  }
  if (!candidate) return false;
  if (pairing.type == JOIN_FULL) {
    leave_alone(conditions, "it is a FULL JOIN");
    return false;
  }
  if (!bms_is_empty(pairing.join->lateral_relids) ||
      pairing.outer->cheapest_total_path->param_info != nullptr ||
      candidate->inner->cheapest_total_path->param_info != nullptr) {
    return false;
  }
  candidate->plan.type = pairing.type;
  candidate->plan.gate = extract_actual_clauses(pairing.restrictions, true);
  candidate->row_filter = row_filter;
  pairing.candidate = *candidate;
  if (!candidate->plan.is_subquery() && buries_an_index(pairing)) return false;
  pairing.in_block = block_selectivity(pairing);
  pairing.probes = find_probes(pairing);
  return wanted == Wanted::kAllPairs ||
         (has_large_blocks(pairing) &&
          (candidate->covered != NIL || share_not_rejected(pairing) >= kLeastNotRejected));
}

Pairing swapped(const Pairing& pairing) {
  const JoinType type = pairing.type == JOIN_RIGHT  ? JOIN_LEFT
                        : pairing.type == JOIN_LEFT ? JOIN_RIGHT
                                                    : pairing.type;
  return {pairing.root, pairing.join, pairing.inner, pairing.outer, type, pairing.restrictions};
}

// The same join the other way round, if PostgreSQL could run that as a nested loop.
std::optional<Pairing> reversed(const Pairing& pairing) {
  if (pairing.candidate.plan.is_ranked() ||
      (pairing.type != JOIN_INNER && pairing.type != JOIN_RIGHT)) {
    return std::nullopt;
  }
  Pairing other = swapped(pairing);
  return recognise(other) ? std::optional(other) : std::nullopt;
}

// The count of the query's LIMIT, if that takes the path's rows as they come; or else 0.
double limit_on(const Pairing& pairing, List* order) {
  PlannerInfo* const root = pairing.root;
  return bms_is_subset(root->all_baserels, pairing.join->relids) &&
                 pathkeys_contained_in(root->query_pathkeys, order)
             ? std::max(root->limit_tuples, 0.0)
             : 0;
}

int least_outer_rows(PlannerInfo* root, const JoinPlan& plan, double limit) {
  const double most_each = plan.tests_existence() ? 1
                           : plan.is_ranked() && !plan.with_ties
                               ? expected_value(root, plan.limit, get_float8_infinity())
                               : get_float8_infinity();
  return static_cast<int>(std::min<double>(limit / std::max(most_each, 1.0), kMaxEntries));
}

struct Loop {
  Path* path = nullptr;
  Path* inner = nullptr;
  Cost cost = get_float8_infinity();
};

// The one that PostgreSQL would choose, over any of these inner paths.
Loop best_loop(const Pairing& pairing, const Path* outer, List* order, List* inner_paths) {
  Loop best;
  for (Path* const inner : Items<Path>(inner_paths)) {
    Path* const loop = make_nested_loop(pairing, outer, inner);
    const Cost cost = cost_without_us(pairing, *loop, order);
    if (cost < best.cost) best = {loop, inner, cost};
  }
  return best;
}

bool mostly_hits_cache(const Loop& loop, const Path* outer) {
  return loop.path->total_cost < outer->rows * loop.inner->total_cost / 2;
}

struct Offer {
  CustomPath* path;
  Cost loop_cost;  // of the nested loop that it has, or begins as; infinite if there is none
};

struct Offers {
  void append(const Offer& offer) { insert(list_length(paths), offer); }
  void prepend(const Offer& offer) { insert(0, offer); }
  void insert(int place, const Offer& offer) {
    paths = list_insert_nth(paths, place, offer.path);
    loop_cost = std::min(loop_cost, offer.loop_cost);
  }

  List* paths = NIL;
  Cost loop_cost = get_float8_infinity();  // the least
};

Offer make_offer(const Pairing& pairing, Path* outer, List* order) {
  Candidate candidate = pairing.candidate;
  JoinPlan& plan = candidate.plan;
  const double limit = limit_on(pairing, order);
  plan.demand = demand_of(pairing.root, order != NIL);
  plan.least_outer_rows = least_outer_rows(pairing.root, plan, limit);
  plan.keeps_outer_order = order != NIL;
  const Loop loop = best_loop(pairing, outer, order, pairing.probes);
  plan.loop_scans_everything =
      loop.path != nullptr && scans_everything(loop.inner) && !mostly_hits_cache(loop, outer);

  Offer offer{make_path(pairing.join, outer, candidate), get_float8_infinity()};
  Path& path = offer.path->path;
  path.pathkeys = order;
  if (plan.is_ranked() && !plan.is_subquery())
    path.rows =
        std::min(path.rows,
                 clamp_row_est(outer->rows * (plan.scope == Scope::kOverall
                                                  ? 1
                                                  : expected_value(pairing.root, plan.limit, 1))));
  set_costs(pairing, plan.demand, *offer.path);
  if (plan.demand == Demand::kLimit && !plan.is_ranked() && pairing.type != JOIN_RIGHT) {
    // These go through all of the inner rows, as the node's head start does.
    Path* const all = pairing.inner->cheapest_total_path;
    offer.loop_cost = best_loop(pairing, outer, order, list_of(all, material_path(all))).cost;
  }
  if (loop.cost < offer.loop_cost && may_beat_search(pairing, plan, *loop.path, path)) {
    add_nested_loop(*offer.path, loop.path);
    offer.loop_cost = loop.cost;
  }
  if (order != NIL && limit > 0) expect_early_end(pairing, limit, path);
  return offer;
}

// A right join that holds a few rows goes through the larger side once, and need not hold it. A
// plain loop of the other way round may go through it once for each row of the LIMIT.
bool streams_as_quickly(const Pairing& pairing, const Offer& left_join) {
  constexpr double kFewToHold = 1000;
  constexpr double kLeastLimit = 4;
  return pairing.type == JOIN_RIGHT && pairing.inner->rows <= kFewToHold &&
         pairing.root->tuple_fraction >= kLeastLimit &&
         list_length(left_join.path->custom_paths) <= kNestedLoop;
}

List* order_kept_from(const Pairing& pairing, const Path* outer) {
  return pairing.join->consider_startup
             ? build_join_pathkeys(pairing.root, pairing.join, pairing.type, outer->pathkeys)
             : NIL;
}

// For a LIMIT or a cursor: the outer paths that start sooner, and those whose order is of use.
void append_early_offers(const Pairing& pairing, Offers& offers) {
  if (!pairing.join->consider_startup) return;
  for (Path* const outer : Items<Path>(pairing.outer->pathlist)) {
    if (outer->param_info != nullptr) continue;
    List* const order = order_kept_from(pairing, outer);
    if (order != NIL || outer != pairing.outer->cheapest_total_path)
      offers.append(make_offer(pairing, outer, order));
  }
}

// The loop is likely to do all the work under a LIMIT, or beside a narrow condition. If PostgreSQL
// would then have workers run it, one process could not keep up.
Offers offers_for_each_worker(const Pairing& pairing, Cost serial_loop_cost) {
  Offers offers;
  const std::optional<Pairing> own =
      serial_loop_cost > parallel_setup_cost ? for_each_worker(pairing) : std::nullopt;
  if (!own) return offers;
  for (Path* const outer : Items<Path>(pairing.outer->partial_pathlist)) {
    List* const order = order_kept_from(pairing, outer);
    if (demand_of(pairing.root, order != NIL) != Demand::kLimit &&
        share_not_rejected(pairing) >= kNarrow)
      continue;
    const Offer offer = make_offer(*own, outer, order);
    if (offer.loop_cost + parallel_setup_cost >= serial_loop_cost) continue;
    make_partial(*own, *offer.path);
    offers.append(offer);
  }
  return offers;
}

void add_paths(const Pairing& pairing, const Offers& offers) {
  for (Path* const path : Items<Path>(offers.paths))
    add_path(pairing.join, with_row_identities(pairing.root, path));
}

// The serial paths must then lose, though their costs are a search's.
void add_paths_for_each_worker(const Pairing& pairing, const Offers& serial) {
  if (std::isinf(serial.loop_cost)) return;
  const Offers partial = offers_for_each_worker(pairing, serial.loop_cost);
  if (partial.paths == NIL) return;
  for (Path* const path : Items<Path>(partial.paths)) add_partial_path(pairing.join, path);
  for (Path* const path : Items<Path>(serial.paths)) {
    path->startup_cost += 2 * parallel_setup_cost;
    path->total_cost += 2 * parallel_setup_cost;
  }
}

void offer_all_pairs(const Pairing& pairing) {
  Offer offer = make_offer(pairing, pairing.outer->cheapest_total_path, NIL);
  Offers offers;
  append_early_offers(pairing, offers);
  remove_rivals(pairing);

  const CustomPath* const own = offer.path;
  const std::optional<Pairing> other = reversed(pairing);
  if (other) {
    // Whichever way round is cheaper to search, the node must have PostgreSQL's best loop.
    const Offer others = make_offer(*other, other->outer->cheapest_total_path, NIL);
    if (others.loop_cost < offer.loop_cost && !streams_as_quickly(pairing, others)) offer = others;
    append_early_offers(*other, offers);
    remove_rivals(*other);
  }
  if (offer.path == own) offer_parallel(pairing, *offer.path);
  offers.prepend(offer);
  add_paths_for_each_worker(pairing, offers);
  if (other) add_paths_for_each_worker(*other, offers);
  add_paths(pairing, offers);
}

// All pairs may be far more than any estimate says. So they compete only where a few rows could
// look the others up in an index, the other way round.
bool offer_best_pairs(Pairing pairing) {
  if (!recognise(pairing, Wanted::kBestPairs)) return false;
  Offers offers;
  offers.append(make_offer(pairing, pairing.outer->cheapest_total_path, NIL));
  append_early_offers(pairing, offers);
  remove_rivals(pairing);

  Pairing other = swapped(pairing);
  if (pairing.type == JOIN_INNER && recognise(other) && other.probes != NIL) {
    offers.append(make_offer(other, other.outer->cheapest_total_path, NIL));
  } else {
    other.candidate = pairing.candidate;
    other.in_block = pairing.in_block;
  }
  remove_rivals(other);
  offer_parallel(pairing, *Items<CustomPath>(offers.paths)[0]);
  add_paths(pairing, offers);
  return true;
}

}  // namespace

Demand demand_of(const PlannerInfo* root, bool is_ordered) {
  Demand demand = Demand::kEveryRow;
  for (; root != nullptr; root = root->parent_root, is_ordered = false) {
    const Query* const query = root->parse;
    if (!is_ordered && (query->sortClause != NIL || query->groupClause != NIL || query->hasAggs))
      break;
    if (query->limitCount != nullptr || root->tuple_fraction >= 1) return Demand::kLimit;
    if (root->tuple_fraction > 0) demand = Demand::kCursor;
  }
  return demand;
}

bool may_beat_search(const Pairing& pairing, const JoinPlan& plan, const Path& loop,
                     const Path& search) {
  if (plan.demand != Demand::kEveryRow) return true;
  // Then the loop is not the plan to keep up with, and the search does all that a hash join would.
  if (cost_of_hash_join(pairing) < loop.total_cost) return false;
  if (plan.may_search_slowly()) return true;
  if (plan.loop_scans_everything) return seems_to_have_few_rows(pairing.outer);
  return !surely_has_many_rows(pairing.outer) || loop.total_cost < kHopeless * search.total_cost;
}

void offer_paths(Pairing pairing) {
  if (pairing.type == JOIN_UNIQUE_OUTER || pairing.type == JOIN_UNIQUE_INNER) return;
  if (const std::optional<JoinType> usual = unswapped(pairing.type)) {
    std::swap(pairing.outer, pairing.inner);  // the same paths again, which have new rivals
    pairing.type = *usual;
  }
  // Either way round finds the best overall, and the smaller side is the one to hold.
  const bool holds_smaller = pairing.inner->rows <= pairing.outer->rows;
  if (offer_best_pairs(holds_smaller ? pairing : swapped(pairing)) ||
      offer_best_pairs(holds_smaller ? swapped(pairing) : pairing)) {
    return;
  }
  if (recognise(pairing)) offer_all_pairs(pairing);
}

}  // namespace pgk::postgres::join

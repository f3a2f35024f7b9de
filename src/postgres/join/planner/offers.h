// The paths that the node offers for a join.
#pragma once

#include "postgres/join/planner/pairing.h"

namespace pgk::postgres::join {

// A subquery has no foreign data wrapper, so its candidate is kept in that one's place.
inline const Candidate* lateral_candidate(const RelOptInfo* relation) {
  return relation->rtekind == RTE_SUBQUERY ? static_cast<Candidate*>(relation->fdw_private)
                                           : nullptr;
}

// A path that `is_ordered` may spare its own query a sort.
Demand demand_of(const PlannerInfo* root, bool is_ordered);

// Whether PostgreSQL's own loop is worth timing beside the search.
bool may_beat_search(const Pairing& pairing, const JoinPlan& plan, const Path& loop,
                     const Path& search);

// If the join is one that can be searched: adds them, and removes the paths that they replace.
void offer_paths(Pairing pairing);

}  // namespace pgk::postgres::join

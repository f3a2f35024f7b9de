// What a Fuzzy Join would take, and how many rows a cutoff lets through.
#pragma once

#include "postgres/join/planner/conditions.h"
#include "postgres/join/planner/pairing.h"

namespace pgk::postgres::join {

// Of evaluating it once.
Cost cost_each(PlannerInfo* root, void* expression);

// PostgreSQL would take a third of all pairs for any cutoff. Call it before any join is formed.
// Returns whether there is one.
bool estimate_cutoffs(PlannerInfo* root, List* conditions);

// The share of all pairs that are in one block.
double block_selectivity(const Pairing& pairing);
// Of those, the share that meets the conditions that have nothing to do with the search.
double share_not_rejected(const Pairing& pairing);

// Of the search. The path has its rows, its order and its two sides.
void set_costs(const Pairing& pairing, Demand demand, CustomPath& path);

// Makes the loop the path's third child. The node then takes about as long as the quicker way.
void add_nested_loop(CustomPath& path, Path* loop);

// Roughly, and rather too high. Infinite if there can be none.
Cost cost_of_hash_join(const Pairing& pairing);

// What PostgreSQL's own estimates would make of a path, for the rows that the query wants.
Cost cost_without_us(const Pairing& pairing, const Path& path, List* order);

// For a path in the order of the query's LIMIT. Without our estimates, PostgreSQL would count on
// finding the rows soon, and choose such a path. If it is right, any other is far slower.
void expect_early_end(const Pairing& pairing, double limit, Path& path);

}  // namespace pgk::postgres::join

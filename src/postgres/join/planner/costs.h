// What a Fuzzy Join would take, and how many rows a cutoff lets through.
#pragma once

#include "postgres/join/planner/conditions.h"

namespace pgk::postgres::join {

// Of evaluating it once.
Cost cost_each(PlannerInfo* root, void* expression);

// PostgreSQL would take a third of all pairs for any cutoff. Call it before any join is formed.
void estimate_cutoffs(PlannerInfo* root, RelOptInfo* relation);

// The share of all pairs that are in one block.
double block_selectivity(PlannerInfo* root, const Candidate& candidate, const RelOptInfo* outer);

// The path has its rows and its children. `in_block` is block_selectivity().
void set_costs(PlannerInfo* root, const Candidate& candidate, double in_block, CustomPath& path);

// Removes the plans of these two relations that would score pair after pair. They can look cheap
// only by an estimate of a few rows, and the node loses little if that is right.
void remove_rivals(RelOptInfo* join, const Candidate& candidate, double in_block,
                   const RelOptInfo* outer, const RelOptInfo* inner);

}  // namespace pgk::postgres::join

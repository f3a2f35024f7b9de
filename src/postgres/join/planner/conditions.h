// Chooses a join's searches, and gives each of its conditions its place in the plan.
#pragma once

#include "postgres/join/planner/candidate.h"
#include "postgres/scores/cutoffs.h"

namespace pgk::postgres::join {

// None if no search would help.
std::optional<Candidate> make_candidate(const Sides& sides, List* conditions);
// The same if only each row's best pairs are wanted. The search may still be for the conditions.
std::optional<Candidate> make_candidate(const Sides& sides, List* conditions, List* sort_keys,
                                        List* sort_clauses, double inner_rows);

// The share of all pairs that meet it, if a search could use it.
std::optional<double> estimate_condition(PlannerInfo* root, Node* clause);

// Gives the calls in an expression that show the candidate's score their places in the scan tuple,
// where that cannot slow the join.
void add_score_columns(Candidate& candidate, void* expression);

// If the clause is a cutoff on the candidate's score, adds that to the plan and returns it.
std::optional<Cutoff> add_cutoff(Candidate& candidate, Node* clause);

}  // namespace pgk::postgres::join

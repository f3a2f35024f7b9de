// Which of PostgreSQL's own plans give way to the node.
#pragma once

#include "postgres/join/planner/pairing.h"

namespace pgk::postgres::join {

// Whether the statistics can hardly be wrong that it has many rows.
bool surely_has_many_rows(const RelOptInfo* relation);
// Whether it is estimated to have so few that a search would hardly pay.
bool seems_to_have_few_rows(const RelOptInfo* relation);

// Removes the plans that join the outer relation to the inner one, and either score every pair or
// are part of the node. They can look cheap by an estimate of a few rows, and take days.
void remove_rivals(const Pairing& pairing);
// Whether a search beats scoring each pair of a block.
bool has_large_blocks(const Pairing& pairing);

}  // namespace pgk::postgres::join

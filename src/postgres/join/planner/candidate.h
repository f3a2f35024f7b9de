// A join that the planner could run as a Fuzzy Join.
#pragma once

#include "postgres/join/join_plan.h"

namespace pgk::postgres::join {

// What the planner expects of one search.
struct Prospect {
  measures::Comparison comparison;  // unless it has no terms
  double cutoff;
  double share;  // of the pairs of unrelated texts
};

struct Candidate {
  JoinPlan plan;
  std::span<Prospect> prospects;  // one for each search
  List* score_columns;            // the expressions that show the score of its only term
  List* covered;                  // the conditions that the searches are for
  RelOptInfo* inner;
  List* equalities;      // those of plan.pair_filter that make blocks
  List* output_columns;  // what the query calls plan.outputs
  List* row_filter;      // conditions on the joined rows, unmatched ones too
};

}  // namespace pgk::postgres::join

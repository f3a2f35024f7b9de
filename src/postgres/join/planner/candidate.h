// A join that the planner could run as a Fuzzy Join.
#pragma once

#include "postgres/join/join_plan.h"
#include "postgres/scores/functions.h"

namespace pgk::postgres::join {

struct Candidate {
  JoinPlan plan;
  ScoreCall score;
  List* score_columns;  // the calls that show it
  RelOptInfo* inner;
  List* equalities;      // those of plan.pair_filter that make blocks
  List* output_columns;  // what the query calls plan.outputs
  List* row_filter;      // conditions on the joined rows, unmatched ones too
};

}  // namespace pgk::postgres::join

// A join that the planner could run as a Fuzzy Join.
#pragma once

#include "postgres/join/join_plan.h"

namespace pgk::postgres::join {

struct Candidate {
  JoinPlan plan;
  List* score_columns;  // the expressions that show the score of plan.term
  RelOptInfo* inner;
  List* equalities;      // those of plan.pair_filter that make blocks
  List* output_columns;  // what the query calls plan.outputs
  List* row_filter;      // conditions on the joined rows, unmatched ones too
};

}  // namespace pgk::postgres::join

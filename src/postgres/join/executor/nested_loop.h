// Runs PostgreSQL's own nested loop on some of the held outer rows.
#pragma once

#include "postgres/join/executor/held_rows.h"
#include "postgres/join/executor/scan_tuple.h"
#include "runtime/range.h"

namespace pgk::postgres::join {

// The node that stands for the outer side in that loop.
constexpr const char* kOuterRowsName = "Outer Rows";
extern const CustomScanMethods kOuterRowsMethods;

class NestedLoop {
 public:
  NestedLoop(const CustomScanState& node, const JoinPlan& plan, const ScanTuple& tuple,
             const HeldRows& outer);

  bool exists() const { return loop_ != nullptr; }
  // Of what it runs for each outer row.
  Cost cost_for_each_row() const;

  void begin(Range rows);
  // Puts the columns that the join returns into the scan tuple. Unmatched rows come too.
  bool next() const;

 private:
  List* const columns_;
  const ScanTuple& tuple_;
  PlanState* loop_ = nullptr;
  const Plan* probe_ = nullptr;
  Range* rows_to_give_ = nullptr;
  bool has_run_ = false;
};

}  // namespace pgk::postgres::join

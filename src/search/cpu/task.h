// Scores the pairs that a filter has left, on one core.
#pragma once

#include "measures/jaro_winkler/pattern.h"
#include "search/cpu/filter.h"

namespace pgk::jaro_winkler {

// What a task carries from tile to tile.
struct TaskState {
  Context& context;
  const PreparedTargets& prepared;
  const Scan& scan;
  Range queries;
  FilterQueries filter_queries;
  Pattern pattern;
  // All pairs found, or a heap of scan.keep for each query.
  std::vector<Pair>& found;
  Buffer<float> rough_scores = {};
};

// Adds the pairs that reach their queries' cutoffs to state.found, and raises the cutoffs of full
// heaps.
void score_survivors(TaskState& state, const Tile& tile, const Survivors& survivors);

}  // namespace pgk::jaro_winkler

// Scores the pairs that a filter has left, on one core.
#pragma once

#include "measures/jaro_winkler/pattern.h"
#include "search/cpu/filter.h"

namespace pgk::jaro_winkler {

// What a task carries from tile to tile.
struct TaskState {
  Context& context;
  const Haystack& haystack;
  const Scan& scan;
  Range rows;
  FilterRows filter_rows;
  Pattern pattern;
  // All pairs found, or a heap of scan.keep for each row.
  std::vector<Pair>& found;
  Buffer<float> rough_scores = {};
};

// Adds the pairs that reach their rows' floors to state.found, and raises the floors of full heaps.
void score_survivors(TaskState& state, const Tile& tile, const Survivors& survivors);

}  // namespace pgk::jaro_winkler

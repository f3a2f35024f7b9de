// Targets, prepared without seeing a query. Once made they never change, so any number of sessions
// may search them at once.
#pragma once

#include "search/preparation.h"
#include "search/tiled_targets.h"

namespace pgk::search {

class PreparedTargets : private Preparation, public TiledTargets {
 public:
  // Keeps `measure` and `encoding`, but not `side`, and stays counted in the context's memory.
  PreparedTargets(Context& context, const Measure& measure, Encoding encoding, const Side& side,
                  size_t expected_queries, const Preparer& preparer = {});

  const Preparation& preparation() const { return *this; }

  // Refuses a batch that does not go with these targets.
  void validate(const Batch& batch) const;
  // For each query, the targets in its block.
  Buffer<Range> blocks_of(Context& context, const DistinctTexts& queries) const;
};

}  // namespace pgk::search

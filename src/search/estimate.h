// What a search would take.
#pragma once

#include "runtime/estimate.h"
#include "search/measure.h"

namespace pgk::search {

// The sizes that costs follow.
struct Shape {
  Shape(size_t entries, size_t bytes)
      : entries(static_cast<double>(entries)), bytes(static_cast<double>(bytes)) {}
  explicit Shape(const Side& side) : Shape(side.size(), side.texts.bytes.size()) {}

  // Relative to a person's name.
  double text_size() const { return bytes / std::max(entries, 1.0) / 20; }

  double entries;
  double bytes;
};

// On one core.
double seconds_to_prepare(Shape queries, Shape targets);
// `compared` is the share of all pairs that are in one block.
double seconds_to_scan(const Measure& measure, Shape queries, Shape targets, double compared,
                       double cutoff, uint32_t k);

// Of a session whose batches are like this one, and hold `expected_queries` in all.
Estimate estimate_session(const Measure& measure, const Side& targets, const Batch& batch,
                          size_t expected_queries);
// Of one batch against targets that are prepared already, and perhaps on the GPU too.
Estimate estimate_resident_session(const Measure& measure, Shape targets, double compared,
                                   bool are_on_gpu, const Batch& batch);
// The same for targets that another session has prepared.
Estimate estimate_shared_session(const Measure& measure, const Side& targets, const Batch& batch);
Estimate estimate_clusters(const Measure& measure, const Side& side, double cutoff);

}  // namespace pgk::search

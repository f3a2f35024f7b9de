// The Jaro-Winkler jobs. Each runs on a Device, which a Context or a Gpu converts to.
#pragma once

#include "runtime/job.h"
#include "search/comparison.h"
#include "search/device.h"

namespace pgk::jaro_winkler {

// Every score as a float, query by query. Takes plain texts; a NULL one has no query or target.
struct MatrixJob {
  Comparison comparison;

  void serialize(auto&& visit) { visit(comparison); }
  void validate() const;
  Estimate estimate() const;
  void run(const Device& device, Sink& sink) const;
};

// The Pairs that score cutoff or more, in no order.
struct JoinJob {
  Comparison comparison;
  double cutoff = 0;

  void serialize(auto&& visit) { visit(comparison, cutoff); }
  void validate() const;
  Estimate estimate() const;
  void run(const Device& device, Sink& sink) const;
};

// Each left entry's first k of those Pairs, together: by score descending, then by right position.
struct BestJob {
  Comparison comparison;
  double cutoff = 0;
  uint32_t k = 1;

  void serialize(auto&& visit) { visit(comparison, cutoff, k); }
  void validate() const;
  Estimate estimate() const;
  void run(const Device& device, Sink& sink) const;
};

struct Membership {
  uint32_t first;  // the cluster's first position
  uint32_t size;
};

// A Membership for each right entry, in the components of the right side's join with itself.
// The left side is empty.
struct ClustersJob {
  Comparison comparison;
  double cutoff = 0;

  void serialize(auto&& visit) { visit(comparison, cutoff); }
  void validate() const;
  Estimate estimate() const;
  void run(const Device& device, Sink& sink) const;
};

}  // namespace pgk::jaro_winkler

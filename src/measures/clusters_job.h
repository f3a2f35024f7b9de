// A search::Membership for each entry of a side, by any measure.
#pragma once

#include "measures/comparison.h"
#include "runtime/gpu.h"
#include "search/clusters.h"
#include "search/estimate.h"

namespace pgk::measures {

struct ClustersJob {
  Comparison comparison;
  Side side;
  double cutoff = 0;

  void serialize(auto&& visit) { visit(comparison, side, cutoff); }

  void validate() const {
    comparison.validate(side);
    const search::Traits traits = comparison.measure().traits();
    require(traits.can_score(cutoff) && traits.is_symmetric, "bad cutoff or measure");
  }

  Estimate estimate() const {
    return search::estimate_clusters(comparison.measure(), side, cutoff);
  }

  void run(auto& device, Sink& sink) const {
    Context& context = context_of(device);
    const search::PreparedTargets targets(context, comparison.measure(), comparison.encoding, side,
                                          side.size(), search::preparer(device));
    search::write_clusters(
        context, targets,
        [&](const search::TiledTargets& tiled) { return comparison.scanner(device, tiled); },
        side.size(), cutoff, sink);
  }
};

}  // namespace pgk::measures

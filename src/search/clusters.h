// The connected components of the targets' join with themselves.
#pragma once

#include "runtime/sink.h"
#include "search/scan.h"

namespace pgk::search {

struct Membership {
  uint32_t first;  // the cluster's first position
  uint32_t size;
};

// Writes a Membership for each of the `count` positions of the side that was prepared.
void write_clusters(Context& context, const PreparedTargets& targets, Scanner& scanner,
                    size_t count, double cutoff, Sink& sink);

}  // namespace pgk::search

// The connected components of the targets' join with themselves.
//
// Texts that all resemble each other make quadratically many pairs, of which a few would link them.
// So early rounds compare each text only with some that follow it. Each large component that they
// find is then put into one run, and its texts are compared only with what follows that run.
#pragma once

#include "runtime/sink.h"
#include "search/scan.h"

namespace pgk::search {

struct Membership {
  uint32_t first;  // the cluster's first position
  uint32_t size;
};

using MakeScanner = std::function<std::unique_ptr<Scanner>(const TiledTargets&)>;

// Writes a Membership for each of the `count` positions of the side that was prepared.
void write_clusters(Context& context, const PreparedTargets& targets,
                    const MakeScanner& make_scanner, size_t count, double cutoff, Sink& sink);

}  // namespace pgk::search

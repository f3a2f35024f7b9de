// Clusters that resist chains, by average link: the two clusters whose pairs are likeliest on
// average merge first. A pair that has no link counts as 0.
#pragma once

#include "runtime/buffer.h"
#include "runtime/context.h"
#include "runtime/error.h"
#include "runtime/range.h"

namespace pgk::linkage {

// A pair is a match unless it is less likely than this.
constexpr double kEvenOdds = 0.5;

// One row, or several that are known to belong together.
struct Node {
  uint32_t size = 1;
  Range claims{};  // two clusters that have a claim in common never merge
};

struct Link {
  uint32_t a;
  uint32_t b;
  double probability;  // summed over the pairs of their rows
  float merit = 0;     // breaks ties. After it, lesser nodes come first.
};

struct Graph {
  std::span<const Node> nodes;
  std::span<const uint32_t> claims;
  double least_probability = kEvenOdds;  // of the pairs that have links
};

// For each node, the least one of its cluster. Links of the same two nodes add up.
Buffer<uint32_t> find_clusters(Context& context, const Graph& graph, Buffer<Link> links);

// What that takes at least, if no more than a few hundred nodes hang together.
constexpr size_t cluster_bytes(size_t nodes, size_t links) { return 16 * nodes + 80 * links; }

Error no_room_for_pairs(size_t bytes);
inline void require_room_for_pairs(Memory& memory, size_t bytes) {
  if (!memory.has_room(bytes)) throw no_room_for_pairs(bytes);
}

}  // namespace pgk::linkage

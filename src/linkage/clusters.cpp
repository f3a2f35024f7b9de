#include "linkage/clusters.h"

#include <boost/unordered/unordered_flat_set.hpp>
#include <tuple>

#include "linkage/constants.h"
#include "runtime/flat_map.h"
#include "runtime/pacer.h"
#include "runtime/parallel.h"
#include "search/components.h"

namespace pgk::linkage {
namespace {

struct Placed {
  uint32_t component;
  Link link;
};

template <class Key>
using Set = boost::unordered_flat_set<Key, boost::hash<Key>, std::equal_to<>,
                                      std::pmr::polymorphic_allocator<Key>>;

// Merges the nodes of one connected component, on one core.
class Merger {
 public:
  static constexpr size_t kBytesPerLink = 256;

  // `places` is scratch for each node, and zeroed.
  Merger(const Graph& graph, const search::Components& merged, std::span<uint32_t> places,
         std::pmr::memory_resource& memory, Pacer& pacer)
      : graph_(graph),
        merged_(merged),
        places_(places),
        memory_(memory),
        pacer_(pacer),
        clusters_(&memory),
        edges_(&memory),
        queue_(&memory) {}

  void run(std::span<const Placed> links) {
    edges_.reserve(links.size());
    for (const auto& [component, link] : links) {
      const uint32_t a = cluster_of(link.a);
      add(a, cluster_of(link.b), {link.probability, link.merit, {link.a, link.b}});
    }
    queue_.reserve(edges_.size());
    for (const auto& [key, edge] : edges_) offer(key >> 32, static_cast<uint32_t>(key), edge);
    while (!queue_.empty()) {
      pacer_.spend(kStepsPerEdge);
      std::ranges::pop_heap(queue_, Later());
      const Offer best = queue_.back();
      queue_.pop_back();
      const auto edge = edges_.find(key_of(best.a, best.b));
      if (edge == edges_.end()) continue;
      if (mean_of(best.a, best.b, edge->second) < best.mean) {
        offer(best.a, best.b, edge->second);  // one of them has grown since
      } else if (!have_a_claim_in_common(best.a, best.b) &&
                 !hangs_on_one_row(best.a, best.b, edge->second)) {
        merge(best.a, best.b);
      }
    }
  }

 private:
  static constexpr size_t kStepsPerEdge = 32;

  struct Cluster {
    uint32_t least;
    double size;
    std::pmr::vector<uint32_t> neighbours;  // and some that have been merged away
    Set<uint32_t> claims;
  };
  struct Edge {
    double sum;
    float merit;
    std::array<uint32_t, 2> hinges;  // the nodes that all of its links have; kNone for none
  };
  struct Offer {
    double mean;
    uint64_t leasts;
    float merit;
    uint32_t a;
    uint32_t b;
  };
  struct Later {
    bool operator()(const Offer& x, const Offer& y) const {
      return std::tie(x.mean, x.merit, y.leasts) < std::tie(y.mean, y.merit, x.leasts);
    }
  };

  static uint64_t key_of(uint32_t a, uint32_t b) {
    return uint64_t{std::min(a, b)} << 32 | std::max(a, b);
  }

  uint32_t cluster_of(uint32_t number) {
    if (places_[number] > 0) return places_[number] - 1;
    const Node& node = graph_.nodes[number];
    Cluster& cluster = clusters_.emplace_back(Cluster{number, static_cast<double>(node.size),
                                                      std::pmr::vector<uint32_t>(&memory_),
                                                      Set<uint32_t>(&memory_)});
    for (const uint32_t claim : graph_.claims.subspan(node.claims.begin, node.claims.size()))
      cluster.claims.insert(claim);
    return (places_[number] = clusters_.size()) - 1;
  }

  const Edge& add(uint32_t a, uint32_t b, Edge more) {
    pacer_.spend(kStepsPerEdge);
    const auto [place, is_new] = edges_.try_emplace(key_of(a, b), more);
    Edge& edge = place->second;
    if (is_new) {
      clusters_[a].neighbours.push_back(b);
      clusters_[b].neighbours.push_back(a);
      return edge;
    }
    for (uint32_t& hinge : edge.hinges) {
      if (hinge != more.hinges[0] && hinge != more.hinges[1]) hinge = kNone;
    }
    return edge = {edge.sum + more.sum, std::max(edge.merit, more.merit), edge.hinges};
  }

  // One vague row may resemble two clusters. It joins one, but does not pull in the other.
  bool hangs_on_one_row(uint32_t a, uint32_t b, const Edge& edge) const {
    return std::min(clusters_[a].size, clusters_[b].size) > 1 &&
           std::ranges::any_of(edge.hinges, [&](uint32_t node) {
             return node != kNone &&
                    2.0 * graph_.nodes[node].size <
                        clusters_[merged_.root(node) == clusters_[a].least ? a : b].size;
           });
  }

  double mean_of(uint32_t a, uint32_t b, const Edge& edge) const {
    return edge.sum / (clusters_[a].size * clusters_[b].size);
  }

  void offer(uint32_t a, uint32_t b, const Edge& edge) {
    pacer_.spend(kStepsPerEdge);
    const double mean = mean_of(a, b, edge);
    if (mean <= kMergeAbove * std::min(graph_.least_probability / kEvenOdds, 1.0)) return;
    queue_.push_back({mean, key_of(clusters_[a].least, clusters_[b].least), edge.merit, a, b});
    std::ranges::push_heap(queue_, Later());
  }

  bool have_a_claim_in_common(uint32_t a, uint32_t b) const {
    if (clusters_[a].claims.size() < clusters_[b].claims.size()) std::swap(a, b);
    pacer_.spend(clusters_[b].claims.size());
    return std::ranges::any_of(clusters_[b].claims,
                               [&](uint32_t claim) { return clusters_[a].claims.contains(claim); });
  }

  void merge(uint32_t a, uint32_t b) {
    if (clusters_[a].neighbours.size() < clusters_[b].neighbours.size()) std::swap(a, b);
    Cluster& kept = clusters_[a];
    Cluster gone = std::move(clusters_[b]);
    merged_.merge(kept.least, gone.least);
    kept.least = std::min(kept.least, gone.least);
    kept.size += gone.size;
    if (kept.claims.size() < gone.claims.size()) std::swap(kept.claims, gone.claims);
    kept.claims.insert(gone.claims.begin(), gone.claims.end());
    edges_.erase(key_of(a, b));
    for (const uint32_t other : gone.neighbours) {
      const auto found = edges_.find(key_of(b, other));
      if (found == edges_.end()) continue;
      const Edge edge = found->second;
      edges_.erase(found);
      offer(a, other, add(a, other, edge));
    }
  }

  const Graph& graph_;
  const search::Components& merged_;
  const std::span<uint32_t> places_;
  std::pmr::memory_resource& memory_;
  Pacer& pacer_;
  std::pmr::vector<Cluster> clusters_;
  FlatMap<uint64_t, Edge> edges_;
  std::pmr::vector<Offer> queue_;
};

// In an order that depends on nothing but the links, since sums do.
Buffer<Placed> by_component(Context& context, size_t node_count, Buffer<Link> links) {
  const search::Components components(context.memory, node_count);
  context.for_ranges(links.size(), kGrain, [&](size_t begin, size_t end) {
    for (const Link& link : links.subspan(begin, end - begin)) components.merge(link.a, link.b);
  });
  Buffer<Placed> placed = parallel_map(context, links.size(), [&](size_t i) {
    Link link = links[i];
    if (link.a > link.b) std::swap(link.a, link.b);
    return Placed{components.root(link.a), link};
  });
  links = {};
  parallel_sort(context, placed, [](const Placed& x, const Placed& y) {
    return std::tie(x.component, x.link.a, x.link.b, x.link.probability) <
           std::tie(y.component, y.link.a, y.link.b, y.link.probability);
  });
  return placed;
}

}  // namespace

Error no_room_for_pairs(size_t bytes) {
  return {sqlstate::kOutOfMemory,
          "the matching pairs need " + std::to_string(ceil_div(bytes, kMiB)) +
              " MB more than pg_kernels.max_memory leaves",
          {},
          "Raise pg_kernels.max_memory, or use PARTITION BY."};
}

Buffer<uint32_t> find_clusters(Context& context, const Graph& graph, Buffer<Link> links) {
  constexpr size_t kTaskLinks = 4096;
  const size_t count = graph.nodes.size();
  const Buffer<Placed> placed = by_component(context, count, std::move(links));
  const Buffer<uint32_t> starts = parallel_select(
      context, placed.size() + 1, kGrain,
      [&](size_t i) {
        return i == 0 || i == placed.size() || placed[i].component != placed[i - 1].component;
      },
      [](size_t i) { return static_cast<uint32_t>(i); });

  const search::Components merged(context.memory, count);
  const Buffer<uint32_t> places(context.memory, count);
  const auto links_of = [&](size_t i) {
    return placed.subspan(starts[i], starts[i + 1] - starts[i]);
  };
  const auto merge = [&](std::span<const Placed> own) {
    // Most are small, and then take nothing from the heap.
    std::array<std::byte, 16 * kKiB> scratch;
    std::pmr::monotonic_buffer_resource small(scratch.data(), scratch.size(), &context.memory);
    Pacer pacer([&] { context.check(); });
    Merger(graph, merged, places,
           own.size() < kTaskLinks / 16 ? static_cast<std::pmr::memory_resource&>(small)
                                        : context.memory,
           pacer)
        .run(own);
  };
  // Large ones take turns, so that their memory does not add up.
  const size_t large = std::max(placed.size() / (4 * context.threads()), kTaskLinks);
  context.for_ranges(placed.size(), kTaskLinks, [&](size_t begin, size_t end) {
    for (size_t i = std::ranges::lower_bound(starts, begin) - starts.begin(); starts[i] < end;
         ++i) {
      if (links_of(i).size() <= large) merge(links_of(i));
    }
  });
  for (size_t i = 0; i + 1 < starts.size(); ++i) {
    if (links_of(i).size() <= large) continue;
    require_room_for_pairs(context.memory, links_of(i).size() * Merger::kBytesPerLink);
    merge(links_of(i));
  }
  return parallel_map(context, count, [&](uint32_t node) { return merged.root(node); });
}

}  // namespace pgk::linkage

#include "search/jobs.h"
#include "search/targets.h"

namespace pgk::jaro_winkler {
namespace {

// Disjoint sets that threads may merge at the same time. A set's root is its least member.
class Components {
 public:
  // Links are distances to a lesser member, so that zeroed memory is all roots.
  explicit Components(size_t count) : links_(count) {}

  uint32_t root(uint32_t member) const {
    while (const uint32_t link = Relaxed(links_[member]).load()) {
      const uint32_t further = Relaxed(links_[member - link]).load();
      if (further != 0) Relaxed(links_[member]).store(link + further);
      member -= link + further;
    }
    return member;
  }

  void merge(uint32_t a, uint32_t b) const {
    while ((a = root(a)) != (b = root(b))) {
      if (a < b) std::swap(a, b);
      uint32_t still_root = 0;
      if (Relaxed(links_[a]).replace(still_root, a - b)) return;
    }
  }

 private:
  Buffer<uint32_t> links_;
};

}  // namespace

void ClustersJob::run(const Device& device, Sink& sink) const {
  Context& context = device.context;
  Search search(device, comparison);
  const DistinctTexts& distinct = search.targets();
  const size_t count = comparison.size(comparison.right);

  // Equal records belong together only if they match something, if only each other: with a NULL
  // field they may not.
  const Components components(count);
  const Buffer<uint8_t> matched(distinct.entries.size());
  search.scan_itself(cutoff, [&](std::span<const Pair> pairs) {
    context.for_ranges(pairs.size(), kGrain / 4, [&](size_t begin, size_t end) {
      for (const Pair& pair : pairs.subspan(begin, end - begin)) {
        components.merge(distinct.position(pair.query), distinct.position(pair.target));
        for (const uint32_t entry : {pair.query, pair.target}) {
          if (Relaxed(matched[entry]).load() == 0) Relaxed(matched[entry]).store(1);
        }
      }
    });
  });
  context.for_ranges(distinct.entries.size(), kGrain, [&](size_t begin, size_t end) {
    for (size_t entry = begin; entry < end; ++entry) {
      const uint32_t first = distinct.first_equal(entry);
      if (matched[first] != 0) components.merge(distinct.position(entry), distinct.position(first));
    }
  });

  const Buffer<uint32_t> sizes(count);
  context.for_ranges_in_order(count, kGrain, [&](size_t begin, size_t end) {
    for (size_t position = begin; position < end; ++position) ++sizes[components.root(position)];
  });
  sink.produce<Membership>(count, [&](size_t first, std::span<Membership> batch) {
    for (size_t i = 0; i < batch.size(); ++i) {
      const uint32_t root = components.root(first + i);
      batch[i] = {root, sizes[root]};
    }
  });
}

}  // namespace pgk::jaro_winkler

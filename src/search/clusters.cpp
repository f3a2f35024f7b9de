#include "search/clusters.h"

namespace pgk::search {
namespace {

// Disjoint sets that threads may merge at the same time. A set's root is its least member.
class Components {
 public:
  // Links are distances to a lesser member, so that zeroed memory is all roots.
  Components(Memory& memory, size_t count) : links_(memory, count) {}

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

void write_clusters(Context& context, const PreparedTargets& targets, Scanner& scanner,
                    size_t count, double cutoff, Sink& sink) {
  const DistinctTexts& distinct = targets.texts();
  // Each text is compared with itself and with the later ones of its block.
  const Buffer<Range> ranges = targets.blocks_of(context, distinct);
  context.for_ranges(ranges.size(), kGrain, [&](size_t begin, size_t end) {
    for (size_t text = begin; text < end; ++text) ranges[text].begin = text;
  });

  // Equal entries belong together only if they match something, if only each other: with a NULL
  // field they may not.
  const Components components(context.memory, count);
  const Buffer<uint8_t> matched(context.memory, distinct.entries.size());
  const auto link = [&](std::span<const Pair> pairs) {
    context.for_ranges(pairs.size(), kGrain / 4, [&](size_t begin, size_t end) {
      for (const Pair& pair : pairs.subspan(begin, end - begin)) {
        components.merge(distinct.position(pair.query), distinct.position(pair.target));
        for (const uint32_t entry : {pair.query, pair.target}) {
          if (Relaxed(matched[entry]).load() == 0) Relaxed(matched[entry]).store(1);
        }
      }
    });
  };
  const size_t spare_bytes =
      useful_spare_pairs(distinct.size(), distinct.size()) * kBytesPerSparePair;
  std::atomic<double> done = 0;
  scanner.scan({.queries = distinct,
                .ranges = ranges,
                .part = Range::of(0, distinct.size()),
                .cutoff = cutoff,
                .spare_pairs = context.memory.room(spare_bytes) / kBytesPerSparePair,
                .consume = link,
                .advance = [&](double step) { context.advance_to(done += step); }});
  context.for_ranges(distinct.entries.size(), kGrain, [&](size_t begin, size_t end) {
    for (size_t entry = begin; entry < end; ++entry) {
      const uint32_t first = distinct.first_equal(entry);
      if (matched[first] != 0) components.merge(distinct.position(entry), distinct.position(first));
    }
  });

  const Buffer<uint32_t> sizes(context.memory, count);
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

}  // namespace pgk::search

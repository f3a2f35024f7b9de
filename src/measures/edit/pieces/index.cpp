#include "measures/edit/pieces/index.h"

#include <atomic>

#include "runtime/fetch_ahead.h"

namespace pgk::edit {

// A counting sort. The threads fill each bucket from its end, in no particular order.
PieceIndex::PieceIndex(Context& context, const Cuts& cuts, const DistinctTexts& targets)
    : starts_(context.memory, buckets_for(cuts.key_count()) + 1),
      postings_(context.memory, cuts.key_count()) {
  struct Placed {
    uint32_t place;  // its bucket at first
    Posting posting;
  };
  // Calls use(postings) for a few at a time, whose misses then overlap.
  const auto for_postings = [&](const auto& use) {
    constexpr size_t kAtOnce = 256;
    const size_t grain = grain_for(targets.size(), 2 * targets.symbols.size_bytes());
    context.for_ranges(targets.size(), grain, [&](size_t begin, size_t end) {
      std::vector<Placed> some;
      for (size_t target = begin; target < end; some.clear()) {
        for (; target < end && some.size() < kAtOnce; ++target) {
          cuts.for_keys(target, [&](uint64_t key) {
            prefetch(key);
            some.emplace_back(bucket_of(key), Posting::of(targets.view(), target));
          });
        }
        use(std::span(some));
      }
    });
  };

  for_postings([&](std::span<Placed> some) {
    for (const Placed& one : some)
      std::atomic_ref(starts_[one.place]).fetch_add(1, std::memory_order_relaxed);
  });
  uint32_t total = 0;
  context.for_ranges_in_order(starts_.size(), 16 * kGrain, [&](size_t begin, size_t end) {
    for (size_t bucket = begin; bucket < end; ++bucket) starts_[bucket] = total += starts_[bucket];
  });
  for_postings([&](std::span<Placed> some) {
    for (Placed& one : some) {
      one.place = std::atomic_ref(starts_[one.place]).fetch_sub(1, std::memory_order_relaxed) - 1;
      fetch_ahead(&postings_[one.place]);
    }
    for (const Placed& one : some) postings_[one.place] = one.posting;
  });
}

}  // namespace pgk::edit

// What a measure writes for the CPU, and the loops that it builds that from. They are always
// inlined, so that they take on the instructions of the SIMD target that the measure compiles them
// for.
#pragma once

#include <array>

#include "runtime/heap.h"
#include "runtime/pacer.h"
#include "search/tasks.h"

namespace pgk::search {

// One bit for each target of a tile.
struct alignas(64) TargetSet {
  std::array<uint64_t, kTileTargets / 64> words;
};

// The task's queries that a filter has left some of a tile's targets. Queries are named by their
// place in the task. Sets may name targets outside a query's range.
struct Survivors {
  size_t count;
  std::array<uint32_t, kCpuTaskQueries> places;
  std::array<TargetSet, kCpuTaskQueries> targets;
};

// A task in progress on one core. Its queries are laid out member by member, for SIMD.
struct CpuTask {
  // NOLINTNEXTLINE(*-member-init): only the first `count` of each array are used
  CpuTask(Context& context, const TiledTargets& prepared, const Scan& scan, const Task& whole,
          std::pmr::vector<Pair>& found)
      : context(context),
        pacer([&context] { context.check(); }),
        queries(scan.queries.view()),
        targets(prepared.texts().view()),
        whole(whole),
        first(whole.queries.begin),
        count(whole.queries.size()),
        prefixes(scan.prefixes),
        keep(scan.keep),
        first_found(scan.first_found),
        found(found) {
    for (size_t place = 0; place < count; ++place) {
      const size_t query = first + place;
      const double cutoff = Relaxed(scan.cutoffs[query]).load();
      const bool takes_part =
          scan.lengths.contains(queries.longest_field(query)) && cutoff != kSatisfied;
      ranges[place] = takes_part ? scan.ranges[query] : Range{};
      lengths[place] = queries.texts[query].length;
      heads[place] = queries.texts[query].head;
      first_words[place] = first_word(queries, prepared.traits(), query);
      cutoffs[place] = takes_part ? cutoff : prepared.traits().highest_score;
    }
  }

  Context& context;
  Pacer pacer;
  const TextsView queries;
  const TextsView targets;
  const Task& whole;
  const uint32_t first;
  const size_t count;
  const Range prefixes;
  const size_t keep;
  const bool first_found;
  std::pmr::vector<Pair>& found;  // all pairs, or a heap of `keep` for each query
  uint64_t pairs_scored = 0;

  std::array<Range, kCpuTaskQueries> ranges;  // empty for a query that takes no part, or no more
  std::array<int, kCpuTaskQueries> lengths;
  std::array<uint32_t, kCpuTaskQueries> heads;
  std::array<uint32_t, kCpuTaskQueries> first_words;
  std::array<double, kCpuTaskQueries> cutoffs;
};

// The pairs that have survived in a tile.
PGK_INLINE size_t count_pairs(const CpuTask& task, const Tile& tile, const Survivors& survivors) {
  size_t pairs = 0;
  for (size_t i = 0; i < survivors.count; ++i) {
    size_t passed = 0;
    for (const uint64_t word : survivors.targets[i].words) passed += count_ones(word);
    pairs += std::min<size_t>(passed, (task.ranges[survivors.places[i]] & tile.targets).size());
  }
  return pairs;
}

class TaskMatcher {
 public:
  virtual ~TaskMatcher() = default;
  // Filters a tile, and hands what is left to score_survivors.
  virtual void match(uint32_t tile) = 0;
};

// Holds what a measure derives from the targets for all tasks.
class CpuMatcher {
 public:
  virtual ~CpuMatcher() = default;
  virtual std::unique_ptr<TaskMatcher> begin(CpuTask& task) const = 0;
};

// Lists the targets of a set that are in `range`. The set's bit 0 is target `first`.
PGK_INLINE std::span<uint32_t> list_targets(const TargetSet& set, uint32_t first, Range range,
                                            std::array<uint32_t, kTileTargets>& list) {
  unsigned occupied = 0;
  for (size_t word = 0; word < set.words.size(); ++word)
    occupied |= unsigned{set.words[word] != 0} << word;
  size_t count = 0;
  for (; occupied != 0; occupied &= occupied - 1) {
    const int word = std::countr_zero(occupied);
    const int base = static_cast<int>(first) + 64 * word;
    using Bits = Positions<uint64_t, 1>;
    const Bits in_range = Bits::below(static_cast<int>(range.end) - base) -
                          Bits::below(static_cast<int>(range.begin) - base);
    uint64_t bits = set.words[word] & in_range.words[0];
    if (bits == UINT64_MAX) {
      for (int bit = 0; bit < 64; ++bit) list[count + bit] = base + bit;
      count += 64;
    } else {
      for (; bits != 0; bits &= bits - 1) list[count++] = base + std::countr_zero(bits);
    }
  }
  return {list.data(), count};
}

// Keeps the wanted ones, without a branch.
template <class Wanted>
PGK_INLINE std::span<uint32_t> keep_if(std::span<uint32_t> targets, const Wanted& wanted) {
  size_t kept = 0;
  for (const uint32_t target : targets) {
    targets[kept] = target;
    kept += wanted(target) ? 1 : 0;
  }
  return targets.first(kept);
}

// For a measure that narrows nothing.
struct KeepAll {
  std::span<uint32_t> operator()(size_t /*survivor*/, std::span<uint32_t> targets) const {
    return targets;
  }
};

// Adds the pairs with the tile's targets in `part` that reach their queries' cutoffs to task.found,
// and raises the cutoffs of full heaps. For the ith survivor, narrow(i, targets) may drop some
// targets cheaply, and score(i, target, cutoff) gives a pair's score, or kRejected if that is
// surely below the cutoff.
template <class Narrow, class Score>
PGK_INLINE void score_survivors(CpuTask& task, const Tile& tile, Range part,
                                const Survivors& survivors, const Narrow& narrow,
                                const Score& score) {
  const size_t keep = task.keep;
  const DistinctText* const targets = task.targets.texts;
  for (size_t i = 0; i < survivors.count; ++i) {
    const uint32_t place = survivors.places[i];
    const DistinctText& query = task.queries.texts[task.first + place];
    std::array<uint32_t, kTileTargets> list;
    std::span<uint32_t> candidates =
        list_targets(survivors.targets[i], tile.targets.begin, task.ranges[place] & part, list);
    if (task.prefixes.size() < kAnyPrefix.size()) {
      candidates = keep_if(candidates, [&](uint32_t target) {
        return task.prefixes.contains(common_head(query.head, targets[target].head));
      });
    }
    candidates = narrow(i, candidates);
    task.pairs_scored += candidates.size();

    Pair* const heap = task.found.data() + place * keep;
    double cutoff = task.cutoffs[place];
    // A pair that only equals the cutoff must come before this target.
    uint32_t last_tie = keep > 0 && heap[0].score == cutoff ? heap[0].target : kNone;
    for (const uint32_t target : candidates) {
      const double value = score(i, target, cutoff);
      if (value < cutoff || (value == cutoff && targets[target].entry > last_tie)) continue;
      const Pair pair{query.entry, targets[target].entry, value};
      if (keep == 0) {
        task.found.push_back(pair);
        continue;
      }
      replace_worst(heap, keep, pair, Better());
      if (task.first_found) {
        task.ranges[place] = {};
        break;
      }
      if (heap[0].score < cutoff) continue;
      cutoff = task.cutoffs[place] = heap[0].score;
      last_tie = heap[0].target;
    }
  }
}

}  // namespace pgk::search

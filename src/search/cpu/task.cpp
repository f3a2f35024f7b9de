#include "search/cpu/task.h"

#include "measures/jaro_winkler/patch.h"
#include "runtime/heap.h"
#include "runtime/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "search/cpu/task.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pgk::jaro_winkler::HWY_NAMESPACE {

// Lists the targets of a set that are in `range`. The set's bit 0 is target `first`.
HWY_INLINE size_t list_targets(const TargetSet& set, uint32_t first, Range range,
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
    for (uint64_t bits = set.words[word] & in_range.words[0]; bits != 0; bits &= bits - 1) {
      list[count++] = base + std::countr_zero(bits);
    }
  }
  return count;
}

// Where many pairs survive, SIMD scores all of the tile in less time than it takes to score those
// one by one. Returns floats for each survivor's query, or null.
HWY_INLINE const float* score_roughly(TaskState& state, const Tile& tile,
                                      const Survivors& survivors) {
  if (tile.longest > 32) return nullptr;
  const size_t width = tile.targets.size();
  size_t pairs = 0;
  std::array<uint32_t, kCpuTaskQueries> queries;
  for (size_t i = 0; i < survivors.count; ++i) {
    size_t passed = 0;
    for (const uint64_t word : survivors.targets[i].words) passed += count_ones(word);
    pairs += std::min<size_t>(
        passed, (state.filter_queries.targets[survivors.queries[i]] & tile.targets).size());
    queries[i] = state.queries.begin + survivors.queries[i];
  }
  // Setting up a query or a target costs as much as one pair alone.
  if (pairs < survivors.count * width / kSimdSpeedup + survivors.count + width) return nullptr;

  if (state.rough_scores.size() < survivors.count * width)
    state.rough_scores = Buffer<float>(state.queries.size() * width);
  jaro_winkler::score_patch(state.context, {state.prepared.rules.scoring,
                                            state.prepared.alphabet_size,
                                            state.scan.queries.view(),
                                            state.prepared.targets.view(),
                                            {queries.data(), survivors.count},
                                            tile.targets,
                                            state.rough_scores.data(),
                                            width});
  return state.rough_scores.data();
}

// The filter's bound again, with this pair's own lengths and heads instead of its tile's.
HWY_INLINE bool could_reach(Scoring scoring, double cutoff, const TextsView& queries, size_t query,
                            const TextsView& targets, size_t target) {
  using Words = std::array<uint64_t, kSignatureBits / 64>;
  const auto a = std::bit_cast<Words>(queries.signatures[query]);
  const auto b = std::bit_cast<Words>(targets.signatures[target]);
  const DistinctText& left = queries.records[query];
  const DistinctText& right = targets.records[target];
  int left_matches = left.length;
  int right_matches = right.length;
  for (size_t i = 0; i < a.size(); ++i) {
    left_matches -= count_ones(a[i] & ~b[i]);
    right_matches -= count_ones(b[i] & ~a[i]);
  }
  return Bound(scoring, cutoff, common_head(left.head, right.head))
      .allows(left.length, right.length, std::min(left_matches, right_matches));
}

// Keeps the wanted ones, without a branch.
template <class Wanted>
HWY_INLINE size_t keep_if(std::span<uint32_t> targets, const Wanted& wanted) {
  size_t kept = 0;
  for (const uint32_t target : targets) {
    targets[kept] = target;
    kept += wanted(target) ? 1 : 0;
  }
  return kept;
}

template <bool Weighted>
HWY_FLATTEN void score_pairs(TaskState& state, const Tile& tile, const Survivors& survivors) {
  const Rules rules = state.prepared.rules;
  const TextsView queries = state.scan.queries.view();
  const TextsView targets = state.prepared.targets.view();
  const size_t keep = state.scan.keep;
  size_t symbols_read = 0;
  const auto score_field = [&](size_t query_text, Symbols text, double cutoff) {
    state.pattern.assign(queries[query_text]);
    symbols_read += text.size() + queries[query_text].size();
    return state.pattern.score(rules.scoring, text, cutoff);
  };

  const float* const rough_scores = Weighted ? nullptr : score_roughly(state, tile, survivors);
  for (size_t i = 0; i < survivors.count; ++i) {
    const uint32_t place = survivors.queries[i];
    const uint32_t query = state.queries.begin + place;
    const Range range = state.filter_queries.targets[place] & tile.targets;
    double& cutoff = state.filter_queries.cutoffs[place];

    std::array<uint32_t, kTileTargets> candidates;
    size_t count = list_targets(survivors.targets[i], tile.targets.begin, range, candidates);
    // Rounding keeps order, so a float below the cutoff's is a score below the cutoff.
    const auto roughly_reaches = [&](uint32_t target) {
      return rough_scores[i * tile.targets.size() + target - tile.targets.begin] >=
             static_cast<float>(cutoff);
    };
    if (rough_scores != nullptr) {
      count = keep_if({candidates.data(), count}, roughly_reaches);
    } else if (!Weighted && state.prepared.filtered) {
      count = keep_if({candidates.data(), count}, [&](uint32_t target) {
        return could_reach(rules.scoring, cutoff, queries, query, targets, target);
      });
    }
    for (const uint32_t target : std::span(candidates.data(), count)) {
      if (rough_scores != nullptr && !roughly_reaches(target)) continue;  // the cutoff has risen
      const double score =
          rules.score<Weighted>(queries, query, targets, target, cutoff, score_field);
      if (symbols_read > 1 << 20) {
        symbols_read = 0;
        state.context.check();
      }
      if (score < cutoff) continue;
      const Pair pair{queries.records[query].entry, targets.records[target].entry, score};
      if (keep == 0) {
        state.found.push_back(pair);
      } else if (Pair* const heap = &state.found[place * keep]; Better()(pair, heap[0])) {
        replace_worst(heap, keep, pair, Better());
        cutoff = std::max(cutoff, heap[0].score);
      }
    }
  }
}

// Has no vectors. It is compiled for each target for the bit instructions that come with them.
void score_survivors(TaskState& state, const Tile& tile, const Survivors& survivors) {
  (state.prepared.rules.weights.empty() ? score_pairs<false> : score_pairs<true>)(state, tile,
                                                                                  survivors);
}

}  // namespace pgk::jaro_winkler::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pgk::jaro_winkler {

void score_survivors(TaskState& state, const Tile& tile, const Survivors& survivors) {
  PGK_FOR_THIS_PROCESSOR(score_survivors)(state, tile, survivors);
}

}  // namespace pgk::jaro_winkler
#endif

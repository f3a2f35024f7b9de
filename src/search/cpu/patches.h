// Where a filter has left many of a tile's pairs, SIMD scores them all in less time than it takes
// to score those one by one. So a search that no filter can help is no slower than a matrix.
#pragma once

#include "search/cpu/task.h"

namespace pgk::search {

// So that a patch's scores stay in the cache.
constexpr uint32_t kPatchTargets = 128;

// Longer texts take several words of a lane, and SIMD gains less on them.
constexpr int kShortText = 32;

// Than checking and scoring so many of the survivors' pairs one by one.
PGK_INLINE bool are_patches_quicker(const Tile& tile, const Survivors& survivors, size_t pairs) {
  const size_t speedup = tile.longest <= kShortText ? 10 : 5;
  // Setting up a query or a target costs as much as one pair alone.
  const size_t width = tile.targets.size();
  return pairs >= survivors.count * width / speedup + survivors.count + width;
}

// score_patch(queries, targets, scores) writes those of queries[i] at scores[i * kPatchTargets].
// `scores` is kept from tile to tile.
template <class ScorePatch>
PGK_INLINE void score_in_patches(CpuTask& task, const Tile& tile, const Survivors& survivors,
                                 Buffer<double>& scores, const ScorePatch& score_patch) {
  std::array<uint32_t, kCpuTaskQueries> queries;
  for (size_t i = 0; i < survivors.count; ++i) queries[i] = task.first + survivors.places[i];
  if (scores.size() < survivors.count * kPatchTargets)
    scores = {task.context.memory, std::min(task.count, 2 * survivors.count) * kPatchTargets};
  const double* const found = scores.data();
  for (uint32_t first = tile.targets.begin; first < tile.targets.end; first += kPatchTargets) {
    const Range part = Range::of(first, first + kPatchTargets) & tile.targets;
    score_patch(std::span<const uint32_t>(queries.data(), survivors.count), part, scores.data());
    score_survivors(task, tile, part, survivors, KeepAll(),
                    [=](size_t i, uint32_t target, double /*cutoff*/) {
                      return found[i * kPatchTargets + target - first];
                    });
  }
}

}  // namespace pgk::search

// Filters on the GPU. A warp holds a task's 64 queries and tests them against 8 targets a step, 16
// pairs a lane.
//
// A filter has may_open(task, tile), by which one lane rules a tile out for the whole task, and
// open(tile), false if no query can match in the tile; load(target) and test(step),
// which gives each of the lane's pairs a margin and is true if any in the warp passes; and query_of
// and target_of for those pairs. kResidentBlocks limits the registers of the kernel for short
// queries.
#pragma once

#include "runtime/gpu.cuh"
#include "search/tasks.h"

namespace pgk::search {

constexpr int kStepTargets = 8;
constexpr int kLanePairs = kGpuTaskQueries * kStepTargets / kWarp;
constexpr int kLaneQueries = kGpuTaskQueries / kWarp;

// The queries whose bounds a lane works out: its own number, and 32 more.
struct LaneQueries {
  uint32_t query[kLaneQueries];  // the task's last, for those past its end
  Range targets[kLaneQueries];   // empty for a query that takes no part

  __device__ bool looks_in(const Tile& tile, int i, double cutoff) const {
    return !(targets[i] & tile.targets).empty() && cutoff != kSatisfied;
  }
};

// A pair passes if its margin is not negative.
using Margins = int[kLanePairs];

__device__ inline bool any_passes(const Margins& margins) {
  int all = -1;
#pragma unroll
  for (int i = 0; i < kLanePairs; ++i) all &= margins[i];
  return __any_sync(kAllLanes, all >= 0);
}

// A bit for each pair that passes.
__device__ inline uint32_t not_negative(const Margins& margins) {
  uint32_t signs = 0;
#pragma unroll
  for (int i = kLanePairs - 1; i >= 0; --i) signs = __funnelshift_l(margins[i], signs, 1);
  return signs ^ ((1U << kLanePairs) - 1);
}

}  // namespace pgk::search

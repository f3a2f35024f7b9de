// Filters on the GPU. A warp holds a task's 64 queries and tests them against 8 targets a step, 16
// pairs a lane.
//
// A filter has open(tile), false if no query can match in the tile; load(target) and test(step),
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

// Counts the features that texts share. That is a product of bit matrices, which tensor cores do
// from Ampere on. matcher.spare(tile, length, head, cutoff) says how many a target may lack.
template <class Matcher>
class SignatureFilter {
 public:
  // It waits on memory, so more warps are worth some spilled registers.
  static constexpr int kResidentBlocks = 8;

  __device__ SignatureFilter(const Matcher& matcher, const TextsView& queries,
                             const TextsView& targets, [[maybe_unused]] Range task_queries,
                             const LaneQueries& own)
      : matcher_(matcher), targets_(targets.summaries<Signature>()) {
    for (int i = 0; i < kLaneQueries; ++i) {
      const DistinctText text = queries.texts[own.query[i]];
      const Signature signature = queries.summaries<Signature>()[own.query[i]];
      lengths_[i] = text.length;
      heads_[i] = text.head;
      features_[i] = 0;
      for (const uint32_t word : signature.words) features_[i] += __popc(word);
#if __CUDA_ARCH__ < 800
      queries_[i] = signature;
#endif
    }
#if __CUDA_ARCH__ >= 800
    for (int i = 0; i < kHeldQueries; ++i) {
      const uint32_t query = std::min(task_queries.begin + query_of(2 * i), task_queries.end - 1);
      queries_[i] = quarter(queries.summaries<Signature>()[query]);
    }
#endif
  }

  __device__ bool open(const Tile& tile, const LaneQueries& own, const double* cutoffs) {
    int starts[kLaneQueries];
    bool any = false;
    for (int i = 0; i < kLaneQueries; ++i) {
      const double cutoff = cutoffs[own.query[i]];
      const int spare =
          own.looks_in(tile, i, cutoff) ? matcher_.spare(tile, lengths_[i], heads_[i], cutoff) : -1;
      // Counting shared features from here, a pair passes if it reaches 0.
      starts[i] = spare < 0 ? -kSignatureBits - 1 : spare - features_[i];
      any |= spare >= 0;
    }
    if (!__any_sync(kAllLanes, any)) return false;
#pragma unroll
    for (int i = 0; i < kHeldQueries; ++i) {
      starts_[i] =
          __shfl_sync(kAllLanes, starts[i * kLaneQueries / kHeldQueries], held_query(i) % kWarp);
    }
    return true;
  }

#if __CUDA_ARCH__ >= 800
  // The layout is that of mma.m16n8k256: four lanes share a query or a target, a quarter each.
  using Step = uint2;
  static constexpr int kStepsInFlight = 4;
  __device__ static int query_of(int pair) { return pair / 2 * 8 + lane_index() / 4; }
  __device__ static int target_of(int pair) { return lane_index() % 4 * 2 + pair % 2; }

  __device__ Step load(uint32_t target, uint32_t end) const {
    return quarter(targets_[std::min(target + lane_index() / 4, end - 1)]);
  }

  __device__ bool test(Step step, Margins& margins) const {
#pragma unroll
    for (int i = 0; i < kHeldQueries; i += 2) {
      asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
          "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %10, %11, %11};"
          : "=r"(margins[2 * i]), "=r"(margins[2 * i + 1]), "=r"(margins[2 * i + 2]),
            "=r"(margins[2 * i + 3])
          : "r"(queries_[i].x), "r"(queries_[i + 1].x), "r"(queries_[i].y), "r"(queries_[i + 1].y),
            "r"(step.x), "r"(step.y), "r"(starts_[i]), "r"(starts_[i + 1]));
    }
    return any_passes(margins);
  }

 private:
  static constexpr int kHeldQueries = 8;
  __device__ static int held_query(int i) { return query_of(2 * i); }
  __device__ static uint2 quarter(const Signature& signature) {
    return __ldg(reinterpret_cast<const uint2*>(signature.words) + lane_index() % 4);
  }
  uint2 queries_[kHeldQueries];
#else
  using Step = Range;
  static constexpr int kStepsInFlight = 1;
  __device__ static int query_of(int pair) { return held_query(pair % kLaneQueries); }
  __device__ static int target_of(int pair) { return pair / kLaneQueries; }

  __device__ Step load(uint32_t target, uint32_t end) const { return {target, end}; }

  __device__ bool test(Step step, Margins& margins) const {
#pragma unroll
    for (int pair = 0; pair < kLanePairs; ++pair) {
      const Signature target = targets_[std::min(step.begin + target_of(pair), step.end - 1)];
      margins[pair] = starts_[pair % kLaneQueries];
      for (int i = 0; i < kSignatureBits / 32; ++i) {
        margins[pair] += __popc(queries_[pair % kLaneQueries].words[i] & target.words[i]);
      }
    }
    return any_passes(margins);
  }

 private:
  static constexpr int kHeldQueries = kLaneQueries;
  __device__ static int held_query(int i) { return i * kWarp + lane_index(); }
  Signature queries_[kHeldQueries];
#endif

  const Matcher& matcher_;
  const Signature* targets_;
  int lengths_[kLaneQueries];
  uint32_t heads_[kLaneQueries];
  int features_[kLaneQueries];
  int starts_[kHeldQueries];
};

}  // namespace pgk::search

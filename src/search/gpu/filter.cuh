// The GPU's filters. A warp holds a task's 64 queries and tests them against 8 targets a step, 16
// pairs a lane.
//
// A filter has open(tile), false if no query can match in the tile; load(target) and test(step),
// which gives each of the lane's pairs a margin and is true if any in the warp passes; and query_of
// and target_of for those pairs.
#pragma once

#include "runtime/gpu.cuh"
#include "search/tasks.h"

namespace pgk::jaro_winkler {

constexpr int kStepTargets = 8;
constexpr int kLanePairs = kGpuTaskQueries * kStepTargets / kWarp;
constexpr int kLaneQueries = kGpuTaskQueries / kWarp;

// The queries whose bounds a lane works out: its own number, and 32 more.
struct LaneQueries {
  uint32_t query[kLaneQueries];  // the task's last, for those past its end
  Range targets[kLaneQueries];   // empty for a query that takes no part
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

// Counts the features that plain texts share. That is a product of bit matrices, which tensor
// cores do from Ampere on.
class TextFilter {
 public:
  __device__ TextFilter(const Rules& rules, const TextsView& queries, const TextsView& targets,
                        [[maybe_unused]] Range task_queries, const LaneQueries& own)
      : scoring_(rules.scoring), targets_(targets.signatures) {
    for (int i = 0; i < kLaneQueries; ++i) {
      const DistinctText record = queries.records[own.query[i]];
      const Signature signature = queries.signatures[own.query[i]];
      lengths_[i] = record.length;
      heads_[i] = record.head;
      features_[i] = 0;
      for (const uint32_t word : signature.words) features_[i] += __popc(word);
#if __CUDA_ARCH__ < 800
      queries_[i] = signature;
#endif
    }
#if __CUDA_ARCH__ >= 800
    for (int i = 0; i < kHeldQueries; ++i) {
      const uint32_t query = std::min(task_queries.begin + query_of(2 * i), task_queries.end - 1);
      queries_[i] = quarter(queries.signatures[query]);
    }
#endif
  }

  __device__ bool open(const Tile& tile, const LaneQueries& own, const double* cutoffs) {
    int starts[kLaneQueries];
    bool any = false;
    for (int i = 0; i < kLaneQueries; ++i) {
      const int spare = (own.targets[i] & tile.targets).empty()
                            ? -1
                            : tile.spare(scoring_, lengths_[i], heads_[i], cutoffs[own.query[i]]);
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

  Scoring scoring_;
  const Signature* targets_;
  int lengths_[kLaneQueries];
  uint32_t heads_[kLaneQueries];
  int features_[kLaneQueries];
  int starts_[kHeldQueries];
};

// Takes each field's least loss from what a pair of records may lose.
class RecordFilter {
 public:
  __device__ RecordFilter(const Rules& rules, const TextsView& queries, const TextsView& targets,
                          Range /*task_queries*/, const LaneQueries& own)
      : rules_(rules), targets_(targets.sketches) {
    for (int i = 0; i < kLaneQueries; ++i)
      queries_[i] = queries.sketches + own.query[i] * queries.field_count;
  }

  __device__ bool open(const Tile& tile, const LaneQueries& own, const double* cutoffs) {
    for (int i = 0; i < kLaneQueries; ++i) {
      allowances_[i] = (own.targets[i] & tile.targets).empty()
                           ? INT32_MIN / 2
                           : rules_.coarse_allowance(cutoffs[own.query[i]]);
    }
    return true;
  }

  using Step = Range;
  static constexpr int kStepsInFlight = 1;
  __device__ static int query_of(int pair) { return pair % kLaneQueries * kWarp + lane_index(); }
  __device__ static int target_of(int pair) { return pair / kLaneQueries; }

  __device__ Step load(uint32_t target, uint32_t end) const { return {target, end}; }

  __device__ bool test(Step step, Margins& margins) const {
    const uint32_t field_count = rules_.weights.size();
#pragma unroll
    for (int pair = 0; pair < kLanePairs; ++pair) margins[pair] = allowances_[pair % kLaneQueries];
    for (uint32_t field = 0; field < field_count; ++field) {
      const Weight weight = rules_.weights[field];
      Sketch queries[kLaneQueries];
      for (int i = 0; i < kLaneQueries; ++i) queries[i] = read(queries_[i] + field);
#pragma unroll
      for (int j = 0; j < kStepTargets; ++j) {
        const Sketch target =
            read(targets_ + std::min(step.begin + j, step.end - 1) * field_count + field);
        for (int i = 0; i < kLaneQueries; ++i) {
          margins[j * kLaneQueries + i] -= least_loss(queries[i], target, weight);
        }
      }
      if (!any_passes(margins)) return false;
    }
    return true;
  }

 private:
  __device__ static Sketch read(const Sketch* sketch) {
    const uint4 bits = __ldg(reinterpret_cast<const uint4*>(sketch));
    return {bits.x, bits.y, int32_t(bits.z), uint16_t(bits.w), uint16_t(bits.w >> 16)};
  }

  const Rules& rules_;
  const Sketch* targets_;
  const Sketch* queries_[kLaneQueries];
  int allowances_[kLaneQueries];
};

}  // namespace pgk::jaro_winkler

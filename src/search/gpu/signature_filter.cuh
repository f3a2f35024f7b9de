// The GPU's filter by signatures: which pairs' targets lack few enough of their queries' features.
#pragma once

#include "search/gpu/filter.cuh"

namespace pgk::search {

// Shared features are a product of bit matrices, which tensor cores compute from Ampere to Hopper.
// Turing has no such instruction, and Blackwell emulates it with about a hundred others.
#if __CUDA_ARCH__ >= 800 && __CUDA_ARCH__ < 1000

// The layout is that of mma.m16n8k256: four lanes share a query or a target, a quarter each.
class FeatureCounter {
 public:
  using Step = uint2;
  static constexpr int kStepsInFlight = 4;
  __device__ static int query_of(int pair) { return pair / 2 * 8 + lane_index() / 4; }
  __device__ static int target_of(int pair) { return lane_index() % 4 * 2 + pair % 2; }

  __device__ FeatureCounter(const Signature* queries, const Signature* targets, Range task_queries,
                            const LaneQueries& own)
      : targets_(targets) {
    for (int i = 0; i < kHeldQueries; ++i)
      queries_[i] =
          quarter(queries[std::min(task_queries.begin + query_of(2 * i), task_queries.end - 1)]);
    for (int i = 0; i < kLaneQueries; ++i) {
      features_[i] = 0;
      for (const uint32_t word : queries[own.query[i]].words) features_[i] += __popc(word);
    }
  }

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

 protected:
  __device__ void allow(const int (&spares)[kLaneQueries]) {
#pragma unroll
    for (int i = 0; i < kHeldQueries; ++i) {
      // Counting shared features from here, a pair passes if it reaches 0.
      const int own = i * kLaneQueries / kHeldQueries;
      starts_[i] = __shfl_sync(kAllLanes, spares[own] - features_[own], query_of(2 * i) % kWarp);
    }
  }

 private:
  static constexpr int kHeldQueries = 8;
  __device__ static uint2 quarter(const Signature& signature) {
    return __ldg(reinterpret_cast<const uint2*>(signature.words) + lane_index() % 4);
  }

  const Signature* targets_;
  uint2 queries_[kHeldQueries];
  int features_[kLaneQueries];
  int starts_[kHeldQueries];
};

#else

// Counts what targets lack a quarter of a signature at a time. The first has the most telling
// features, and mostly ends the step.
class FeatureCounter {
 public:
  using Step = Range;
  static constexpr int kStepsInFlight = 1;
  __device__ static int query_of(int pair) { return pair % kLaneQueries * kWarp + lane_index(); }
  __device__ static int target_of(int pair) { return pair / kLaneQueries; }

  __device__ FeatureCounter(const Signature* queries, const Signature* targets,
                            Range /*task_queries*/, const LaneQueries& own)
      : targets_(targets) {
    for (int i = 0; i < kLaneQueries; ++i) queries_[i] = queries[own.query[i]];
  }

  __device__ Step load(uint32_t target, uint32_t end) const { return {target, end}; }

  __device__ bool test(Step step, Margins& margins) const {
#pragma unroll
    for (int pair = 0; pair < kLanePairs; ++pair) margins[pair] = spares_[pair % kLaneQueries];
#pragma unroll
    for (int word = 0; word < kSignatureBits / 32; word += 2) {
#pragma unroll
      for (int j = 0; j < kStepTargets; ++j) {
        const Signature& target = targets_[std::min(step.begin + j, step.end - 1)];
        const uint2 has = __ldg(reinterpret_cast<const uint2*>(&target.words[word]));
        for (int i = 0; i < kLaneQueries; ++i) {
          margins[j * kLaneQueries + i] -= __popc(queries_[i].words[word] & ~has.x) +
                                           __popc(queries_[i].words[word + 1] & ~has.y);
        }
      }
      if (!any_passes(margins)) return false;
    }
    return true;
  }

 protected:
  __device__ void allow(const int (&spares)[kLaneQueries]) {
    for (int i = 0; i < kLaneQueries; ++i) spares_[i] = spares[i];
  }

 private:
  const Signature* targets_;
  Signature queries_[kLaneQueries];
  int spares_[kLaneQueries];
};

#endif

// matcher.bound is the measure's; see search/outline.h.
template <class Matcher>
class SignatureFilter : public FeatureCounter {
 public:
  // It waits on memory, so more warps are worth some spilled registers.
  static constexpr int kResidentBlocks = 8;

  __device__ SignatureFilter(const Matcher& matcher, const TextsView& queries,
                             const TextsView& targets, Range task_queries, const LaneQueries& own)
      : FeatureCounter(queries.summaries<Signature>(), targets.summaries<Signature>(), task_queries,
                       own),
        matcher_(matcher),
        queries_(queries) {}

  __device__ bool may_open(const Task& task, const Tile& tile, Range prefixes) const {
    return task.may_match_in(tile, prefixes, matcher_.bound);
  }

  __device__ bool open(const Tile& tile, Range prefixes, const LaneQueries& own,
                       const double* cutoffs) {
    int spares[kLaneQueries];
    bool any = false;
    for (int i = 0; i < kLaneQueries; ++i) {
      const DistinctText text = queries_.texts[own.query[i]];
      const uint32_t word = queries_.summaries<Signature>()[own.query[i]].words[0];
      const Outline query{text.length, {text.head, text.head}, {word, word}, cutoffs[own.query[i]]};
      spares[i] =
          own.looks_in(tile, i, query.cutoff) ? query.spare_in(tile, prefixes, matcher_.bound) : -1;
      any |= spares[i] >= 0;
    }
    if (!__any_sync(kAllLanes, any)) return false;
    allow(spares);
    return true;
  }

 private:
  const Matcher& matcher_;
  const TextsView& queries_;
};

}  // namespace pgk::search

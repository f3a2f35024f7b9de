#include "measures/jaro_winkler/planes.cuh"
#include "measures/record/measure.h"
#include "search/gpu/scanner.cuh"

namespace pgk::record {
namespace {

using search::kLanePairs;
using search::kLaneQueries;
using search::kStepTargets;
using search::LaneQueries;
using search::Margins;
using search::Tile;

// Takes each field's least loss from what a pair of records may lose.
class SketchFilter {
 public:
  __device__ SketchFilter(const Rules& rules, const TextsView& queries, const TextsView& targets,
                          Range /*task_queries*/, const LaneQueries& own)
      : rules_(rules), targets_(targets.summaries<Sketch>()) {
    for (int i = 0; i < kLaneQueries; ++i)
      queries_[i] = queries.summaries<Sketch>() + own.query[i] * queries.field_count;
  }

  __device__ bool open(const Tile& tile, const LaneQueries& own, const double* cutoffs) {
    for (int i = 0; i < kLaneQueries; ++i) {
      const double cutoff = cutoffs[own.query[i]];
      allowances_[i] =
          own.looks_in(tile, i, cutoff) ? rules_.coarse_allowance(cutoff) : INT32_MIN / 2;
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
      if (!search::any_passes(margins)) return false;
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

struct GpuMatcher : Rules {
  using Filter = SketchFilter;

  template <int Words>
  __device__ __forceinline__ double score(const TextsView& queries, const Planes& planes,
                                          size_t query, const TextsView& targets, size_t target,
                                          double cutoff) const {
    return Rules::score(queries, query, targets, target, cutoff,
                        [&](size_t field, Symbols other, double field_cutoff) {
                          return jaro_winkler::score_by_planes<Words>(scoring, queries, planes,
                                                                      field, other, field_cutoff);
                        });
  }
};

}  // namespace

std::unique_ptr<search::Scanner> Measure::gpu_scanner(
    Gpu& gpu, const search::PreparedTargets& targets) const {
  std::vector<Weight> storage;
  GpuMatcher matcher{rules(storage)};
  const DeviceArray<Weight> uploaded = gpu.upload(matcher.weights);
  matcher.weights = uploaded;
  return search::make_gpu_scanner(gpu, targets, matcher, uploaded);
}

}  // namespace pgk::record

#include "measures/record/lists/scanner.h"
#include "measures/record/measure.h"
#include "measures/record/planes.cuh"
#include "search/gpu/scanner.cuh"

namespace pgk::record {
namespace {

using search::kLanePairs;
using search::kLaneQueries;
using search::kStepTargets;
using search::LaneQueries;
using search::Margins;
using search::Tile;

struct BoundedRules {
  Rules rules;
  // In place, since a kernel reads its arguments faster than memory.
  std::array<FieldBound, search::kFilteredFields> bounds;
  size_t bound_count;
};

// Takes each field's least loss from what a pair of records may lose.
class SketchFilter {
 public:
  __device__ SketchFilter(const BoundedRules& matcher, const TextsView& queries,
                          const TextsView& targets, Range /*task_queries*/, const LaneQueries& own)
      : matcher_(matcher),
        targets_(targets.summaries<Sketch>()),
        field_count_(targets.field_count) {
    const std::span<const FieldBound> bounds(matcher.bounds.data(), matcher.bound_count);
    for (int i = 0; i < kLaneQueries; ++i) {
      const Sketch* const sketches =
          queries.summaries<Sketch>() + own.query[i] * queries.field_count;
      lost_[i] = loss_to_nulls(sketches, bounds);
      for (size_t place = 0; place < bounds.size(); ++place)
        queries_[place][i] = __ldg(reinterpret_cast<const uint4*>(sketches + bounds[place].number));
    }
  }

  __device__ static bool may_open(const search::Task& /*task*/, const Tile& /*tile*/,
                                  Range /*prefixes*/) {
    return true;
  }

  __device__ bool open(const Tile& tile, Range /*prefixes*/, const LaneQueries& own,
                       const double* cutoffs) {
    for (int i = 0; i < kLaneQueries; ++i) {
      const double cutoff = cutoffs[own.query[i]];
      allowances_[i] = own.looks_in(tile, i, cutoff) ? allowance(matcher_.rules, cutoff) - lost_[i]
                                                     : INT32_MIN / 2;
    }
    return true;
  }

  using Step = Range;
  static constexpr int kStepsInFlight = 1;
  // It is bound by arithmetic, and must keep its margins in registers.
  static constexpr int kResidentBlocks = 4;
  __device__ static int query_of(int pair) { return pair % kLaneQueries * kWarp + lane_index(); }
  __device__ static int target_of(int pair) { return pair / kLaneQueries; }

  __device__ Step load(uint32_t target, uint32_t end) const { return {target, end}; }

  __device__ bool test(Step step, Margins& margins) const {
    uint32_t offsets[kStepTargets];
#pragma unroll
    for (uint32_t j = 0; j < kStepTargets; ++j)
      offsets[j] = std::min(j, step.end - 1 - step.begin) * field_count_ * uint32_t{sizeof(Sketch)};
#pragma unroll
    for (int pair = 0; pair < kLanePairs; ++pair) margins[pair] = allowances_[pair % kLaneQueries];
    for (uint32_t place = 0; place < matcher_.bound_count; ++place) {
      const FieldBound bound = matcher_.bounds[place];
      const auto* const first = reinterpret_cast<const std::byte*>(
          targets_ + size_t{step.begin} * field_count_ + bound.number);
      Sketch targets[kStepTargets];
#pragma unroll
      for (int j = 0; j < kStepTargets; ++j) targets[j] = load_sketch(first + offsets[j]);
      Sketch queries[kLaneQueries];
      for (int i = 0; i < kLaneQueries; ++i) queries[i] = unpack_sketch(queries_[place][i]);
      with_form_of(bound, [&](auto is_jaro, auto has_exceptions) {
#pragma unroll
        for (int pair = 0; pair < kLanePairs; ++pair) {
          margins[pair] = after_loss<is_jaro(), has_exceptions()>(
              margins[pair], queries[pair % kLaneQueries], targets[target_of(pair)], bound);
        }
      });
      if (!search::any_passes(margins)) return false;
    }
    return true;
  }

 private:
  const BoundedRules& matcher_;
  const Sketch* targets_;
  uint32_t field_count_;
  int lost_[kLaneQueries];
  int allowances_[kLaneQueries];
  // A copy in local memory, which is laid out lane by lane. In place, each lane's sketch would be
  // in a cache line of its own.
  uint4 queries_[search::kFilteredFields][kLaneQueries];
};

struct GpuMatcher : BoundedRules {
  using Filter = SketchFilter;
  static constexpr bool kReadsPlanes = true;

  template <int Words>
  __device__ __forceinline__ double score(const TextsView& queries, const Planes& planes,
                                          size_t query, const TextsView& targets, size_t target,
                                          double cutoff) const {
    return rules.score(queries, query, targets, target, cutoff,
                       [&](size_t field, size_t own, Symbols other, double least) {
                         return score_field<Words>(rules.fields[field].formula, queries, planes,
                                                   own, other, least);
                       });
  }
};

}  // namespace

std::unique_ptr<search::Scanner> Measure::gpu_scanner(Gpu& gpu,
                                                      const search::TiledTargets& targets) const {
  const std::vector<FieldBound> on_host = bounds(targets.texts());
  const DeviceRules on_gpu(gpu, rules);
  GpuMatcher matcher{{on_gpu.view, {}, on_host.size()}};
  std::ranges::copy(on_host, matcher.bounds.begin());
  return lists::with_lists(gpu.context, *this, targets, lists::gpu_device(gpu, targets),
                           search::make_gpu_scanner(gpu, targets, matcher, on_gpu));
}

}  // namespace pgk::record

#include "measures/edit/measure.h"
#include "search/gpu/scanner.cuh"

namespace pgk::edit {
namespace {

// A kernel for each, so that swaps cost the other no registers.
template <bool Swaps>
struct GpuMatcher {
  using Filter = search::SignatureFilter<GpuMatcher>;
  static constexpr bool kReadsPlanes = true;

  template <int Words>
  __device__ __forceinline__ double score(const TextsView& queries, const Planes& planes,
                                          size_t query, const TextsView& targets, size_t target,
                                          double cutoff) const {
    return score_by_planes<Words>(Formula{bound.formula.is_similarity, Swaps}, queries, planes,
                                  query, targets[target], cutoff);
  }

  TileBound bound;
};

}  // namespace

std::unique_ptr<search::Scanner> Measure::gpu_scanner(Gpu& gpu,
                                                      const search::TiledTargets& targets) const {
  if (formula.swaps) return search::make_gpu_scanner(gpu, targets, GpuMatcher<true>{{formula}});
  return search::make_gpu_scanner(gpu, targets, GpuMatcher<false>{{formula}});
}

}  // namespace pgk::edit

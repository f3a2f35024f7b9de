#include "measures/jaro_winkler/measure.h"
#include "measures/jaro_winkler/planes.cuh"
#include "search/gpu/scanner.cuh"

namespace pgk::jaro_winkler {
namespace {

struct GpuMatcher {
  using Filter = search::SignatureFilter<GpuMatcher>;
  static constexpr bool kReadsPlanes = true;

  template <int Words>
  __device__ __forceinline__ double score(const TextsView& queries, const Planes& planes,
                                          size_t query, const TextsView& targets, size_t target,
                                          double cutoff) const {
    return score_by_planes<Words>(bound.scoring, queries, planes, query, targets[target], cutoff);
  }

  TileBound bound;
};

}  // namespace

std::unique_ptr<search::Scanner> Measure::gpu_scanner(Gpu& gpu,
                                                      const search::TiledTargets& targets) const {
  return search::make_gpu_scanner(gpu, targets, GpuMatcher{{scoring}});
}

}  // namespace pgk::jaro_winkler

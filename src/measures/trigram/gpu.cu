#include "measures/trigram/measure.h"
#include "measures/trigram/score.h"
#include "search/gpu/scanner.cuh"

namespace pgk::trigram {
namespace {

struct GpuMatcher {
  using Filter = search::SignatureFilter<GpuMatcher>;
  static constexpr bool kReadsPlanes = false;

  template <int Words>
  __device__ __forceinline__ double score(const TextsView& queries, const Planes& /*planes*/,
                                          size_t query, const TextsView& targets, size_t target,
                                          double cutoff) const {
    return trigram::score(queries[query], targets[target], cutoff);
  }

  TileBound bound;
};

}  // namespace

std::unique_ptr<search::Scanner> Measure::gpu_scanner(Gpu& gpu,
                                                      const search::TiledTargets& targets) const {
  return search::make_gpu_scanner(gpu, targets, GpuMatcher{});
}

}  // namespace pgk::trigram

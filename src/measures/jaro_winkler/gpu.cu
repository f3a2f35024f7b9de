#include "measures/jaro_winkler/measure.h"
#include "search/gpu/scanner.cuh"

namespace pgk::jaro_winkler {

std::unique_ptr<search::Scanner> Measure::gpu_scanner(Gpu& gpu,
                                                      const search::TiledTargets& targets) const {
  return search::make_gpu_scanner(gpu, targets, search::PlanesMatcher<TileBound>{{formula}});
}

}  // namespace pgk::jaro_winkler

#include "measures/trigram/measure.h"
#include "search/gpu/scanner.cuh"

namespace pgk::trigram {

std::unique_ptr<search::Scanner> Measure::gpu_scanner(Gpu& gpu,
                                                      const search::TiledTargets& targets) const {
  return search::make_gpu_scanner(gpu, targets, search::PlanesMatcher<TileBound, false>{{formula}});
}

}  // namespace pgk::trigram

#include "measures/edit/measure.h"
#include "measures/edit/planes.cuh"
#include "search/gpu/scanner.cuh"

namespace pgk::edit {

std::unique_ptr<search::Scanner> Measure::gpu_scanner(Gpu& gpu,
                                                      const search::TiledTargets& targets) const {
  return search::make_gpu_scanner(gpu, targets, search::PlanesMatcher<TileBound>{{scoring}});
}

}  // namespace pgk::edit

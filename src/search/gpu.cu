#include "matrix/grid.h"
#include "runtime/gpu.cuh"
#include "search/device.h"
#include "search/scan.h"

namespace pgk::jaro_winkler {

Device::Device(Gpu& gpu)
    : context(gpu.context),
      scanner(std::bind_front(gpu_scanner, std::ref(gpu))),
      grid_scorer(std::bind_front(gpu_grid_scorer, std::ref(gpu))) {}

}  // namespace pgk::jaro_winkler

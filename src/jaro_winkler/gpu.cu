#include "jaro_winkler/device.h"
#include "jaro_winkler/grid.h"
#include "jaro_winkler/scan.h"
#include "runtime/gpu.cuh"

namespace pgk::jaro_winkler {

Device::Device(Gpu& gpu)
    : context(gpu.context),
      scanner(std::bind_front(gpu_scanner, std::ref(gpu))),
      grid_scorer(std::bind_front(gpu_grid_scorer, std::ref(gpu))) {}

}  // namespace pgk::jaro_winkler

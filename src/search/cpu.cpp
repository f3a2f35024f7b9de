#include "matrix/grid.h"
#include "search/device.h"
#include "search/scan.h"

namespace pgk::jaro_winkler {

Device::Device(Context& context)
    : context(context),
      scanner(std::bind_front(cpu_scanner, std::ref(context))),
      grid_scorer(std::bind_front(cpu_grid_scorer, std::ref(context))) {}

}  // namespace pgk::jaro_winkler

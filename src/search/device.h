// The two loops that each device runs in its own way. All else is shared.
#pragma once

#include <functional>
#include <memory>

#include "runtime/job.h"

namespace pgk::jaro_winkler {

struct PreparedTargets;
class Scanner;
struct Grid;
class GridScorer;

struct Device {
  Device(Context& context);
  Device(Gpu& gpu);

  Context& context;
  std::function<std::unique_ptr<Scanner>(const PreparedTargets&)> scanner;
  std::function<std::unique_ptr<GridScorer>(const Grid&)> grid_scorer;
};

}  // namespace pgk::jaro_winkler

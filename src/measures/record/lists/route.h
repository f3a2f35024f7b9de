// Chooses the depths that a query takes.
#pragma once

#include "measures/record/lists/step.h"
#include "measures/record/lists/tuning.h"

namespace pgk::record::lists {

// One of the queries' values, at some depth.
struct Reach {
  uint32_t close_end;
  uint32_t targets;  // in all of its lists so far
  Loss loss;         // of any other target
};

// For each field, a query's reach at each depth from 0. None for NULL.
using Reaches = std::array<std::span<const Reach>, kListedFields>;

// In seconds.
struct Prices {
  explicit Prices(const Speeds& speeds)
      : step(kToPlanStep / speeds.host),
        list(kToOpenList / speeds.lists),
        target(kToFilterListed / speeds.lists) {}

  Prices with_scoring(double seconds_per_target) const {
    Prices prices = *this;
    prices.target += seconds_per_target;
    return prices;
  }
  // For a query that is compared with only some of all targets.
  Prices within(size_t some, size_t all) const {
    Prices prices = *this;
    prices.target *= share(some, all);
    return prices;
  }

  double between(const Reach& from, const Reach& to) const {
    const uint32_t lists = to.close_end - from.close_end;
    return (lists > 0 ? step : 0) + lists * list + (to.targets - from.targets) * target;
  }

  double step;
  double list;
  double target;
};

struct Route {
  Depths depths;
  double seconds = 0;
  bool is_complete = false;  // no target that it leaves out can reach the cutoff
};

// Goes on from `progress`, as far as `most_seconds` allow.
Route find_route(const Reaches& reaches, const Progress& progress, int allowed,
                 const Prices& prices, double most_seconds);

}  // namespace pgk::record::lists

// Tries some of a scan's queries on a sample of the targets, both by pieces and as tiles would.
#pragma once

#include "measures/edit/pieces/index.h"
#include "search/scan.h"

namespace pgk::edit {

class Trial {
 public:
  // Keeps `cuts` and `targets`.
  Trial(Formula formula, const Cuts& cuts, const search::TiledTargets& targets);

  // By how many nanoseconds on one core pieces would be quicker, if their index were there.
  double saving(Context& context, const search::Scan& scan) const;

 private:
  struct Keyed {
    uint64_t key;
    Posting posting;
  };

  double cost_by_tiles(const search::Scan& scan, uint32_t query, size_t draw) const;

  const Formula formula_;
  const Cuts& cuts_;
  const search::TiledTargets& targets_;
  std::vector<Keyed> keys_;  // of the sample, in order
};

}  // namespace pgk::edit

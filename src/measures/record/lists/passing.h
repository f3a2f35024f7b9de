// How many pairs get through the tiles' filter and must be scored, going by a sample.
#pragma once

#include "measures/record/measure.h"

namespace pgk::record::lists {

class Passing {
 public:
  // Keeps the measure's rules.
  Passing(const Measure& measure, const DistinctTexts& targets);

  double share_at(double cutoff) const;

 private:
  const Rules& rules_;
  std::vector<int32_t> losses_;  // ascending
};

}  // namespace pgk::record::lists

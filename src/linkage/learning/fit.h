// Fellegi and Sunter's model, fitted by EM: how much likelier each level of each field is among
// matches than among other pairs.
#pragma once

#include "linkage/learning/dependence.h"

namespace pgk::linkage {

struct FieldFit {
  // An equal value adds its rarity. No other counts for more than that would.
  double weight_at(uint8_t level, float rarity) const {
    if (level == kMissingLevel) return 0;
    const double if_equal = weights[top] + rarity;
    return level == top ? if_equal : std::min(weights[level], std::max(if_equal, 0.0));
  }

  size_t top = 0;
  ByLevel weights{};
  ByLevel of_matches{};
  ByLevel of_others{};
};

struct Fit {
  std::vector<FieldFit> fields;
  double prior = 0;
  Buffer<float>
      weights;  // of each pair, less what it counts twice; kRejected if nothing identifies it
  double matches = 0;
  bool has_converged = false;
};

// Of the first levels. Neighbours are pooled until no ratio falls: isotonic regression.
ByLevel rising_ratios(const ByLevel& dividends, const ByLevel& divisors, size_t size);

// A match is sure in one of the fields of `identity`, if there are any.
Fit fit_model(Context& context, const Population& population, const Evidence& evidence, size_t near,
              std::span<const uint32_t> identity);

}  // namespace pgk::linkage

// A weight is evidence in bits: the logarithm, to base 2, of odds.
#pragma once

#include "runtime/arithmetic.h"

namespace pgk::linkage {

// A model's weights are multiples of this, so their sums are exact in any order.
constexpr double kFinestWeight = 1.0 / 1024;
constexpr double kHeaviestWeight = 1e6;
// What a common value may weigh at most is a multiple of this.
constexpr double kCeilingUnit = 0.25;

inline double rounded(double weight, double unit) { return std::round(weight / unit) * unit + 0.0; }
inline double weight_of(double odds) { return logarithm(odds) * std::numbers::log2e; }

// It never falls as the weight rises, since it is rounded only at multiples of kFinestWeight.
inline double probability_of(double weight) {
  return 1 / (1 + power_of_two(-std::floor(weight / kFinestWeight) * kFinestWeight));
}

// The least weight that has this probability. Any has 0.
inline double least_weight_for(double probability) {
  double too_low = -kHeaviestWeight * kHeaviestWeight;
  double enough = kHeaviestWeight;
  while (enough - too_low > kFinestWeight) {
    const double middle = rounded((too_low + enough) / 2, kFinestWeight);
    (probability_of(middle) >= probability ? enough : too_low) = middle;
  }
  return enough;
}

}  // namespace pgk::linkage

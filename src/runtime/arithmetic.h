// Logarithms and powers with the same bits on any machine, which the C library's do not have. They
// use only operations that IEEE 754 defines to the bit.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace pgk {

// Of a positive number, to within 2e-12, by the series of 2 atanh.
inline double logarithm(double value) {
  constexpr int kLastPower = 21;
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  const double z = (fraction - 1) / (fraction + 1);
  double sum = 0;
  for (int power = kLastPower; power > 0; power -= 2) sum = sum * z * z + 1.0 / power;
  return 2 * z * sum + exponent * std::numbers::ln2;
}

// Exact for a whole exponent, and otherwise by Taylor's series.
inline double power_of_two(double exponent) {
  constexpr double kFarthest = 1000;
  static constexpr auto kFactors = [] {
    std::array<double, 14> factors{};
    double factor = 1;
    for (size_t i = 0; i < factors.size(); factor *= std::numbers::ln2 / static_cast<double>(++i))
      factors[factors.size() - 1 - i] = factor;
    return factors;
  }();
  exponent = std::clamp(exponent, -kFarthest, kFarthest);
  const double whole = std::floor(exponent + 0.5);
  double sum = 0;
  for (const double factor : kFactors) sum = sum * (exponent - whole) + factor;
  return std::ldexp(sum, static_cast<int>(whole));
}

}  // namespace pgk

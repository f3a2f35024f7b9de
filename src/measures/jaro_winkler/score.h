// The definition of the score.
#pragma once

#include <algorithm>
#include <cmath>

#include "runtime/error.h"
#include "runtime/portable.h"

namespace pgk::jaro_winkler {

constexpr int kMaxPrefix = 4;
constexpr double kMaxPrefixWeight = 0.25;

struct Measure;

struct Formula {
  using Measure = jaro_winkler::Measure;

  double prefix_weight = 0.1;
  bool textbook = false;

  void serialize(auto&& visit) { visit(prefix_weight, textbook); }
  void validate() const {
    require(prefix_weight >= 0 && prefix_weight <= kMaxPrefixWeight && is_sound(textbook),
            "bad options");
  }
  bool operator==(const Formula&) const = default;
};

struct Matches {
  int count;
  int out_of_order;
};

// How far apart two characters may be and still match.
PGK_HOST_DEVICE int reach(int length_a, int length_b) {
  return std::max(std::max(length_a, length_b) / 2 - 1, 0);
}

// A count to divide by. 0 divides as 1 does, since only 0 is ever divided by it.
struct Divisor {
  int count;

  PGK_HOST_DEVICE double divide(double x) const { return x / std::max(count, 1); }
};

// The same quotients, from a reciprocal and one exact correction (Markstein's). Several times
// faster where the reciprocal is at hand and the processor has a fused multiply-add.
struct FastDivisor {
  int count;
  double reciprocal = 1.0 / std::max(count, 1);

  PGK_HOST_DEVICE double divide(double x) const {
    const double rough = x * reciprocal;
    return std::fma(std::fma(-static_cast<double>(count), rough, x), reciprocal, rough);
  }
};

// The build fuses no multiply and add by itself, so these operations round alike everywhere.
// There are no branches, so that loops over it vectorise.
template <class Length, class Count>
PGK_HOST_DEVICE double score_by(Formula formula, Length a, Length b, Count matches,
                                int out_of_order, int prefix) {
  const double m = matches.count;
  const double t = (out_of_order & (formula.textbook ? ~0 : ~1)) * 0.5;
  const double jaro = Length{3}.divide(a.divide(m) + b.divide(m) + matches.divide(m - t));
  const double boosted = jaro + prefix * formula.prefix_weight * (1 - jaro);
  const double result = jaro > (formula.textbook ? -1 : 0.7) ? boosted : jaro;
  return a.count + b.count == 0 ? 1 : result;
}

PGK_HOST_DEVICE double score(Formula formula, int length_a, int length_b, Matches matches,
                             int prefix) {
  return score_by(formula, Divisor{length_a}, Divisor{length_b}, Divisor{matches.count},
                  matches.out_of_order, prefix);
}

}  // namespace pgk::jaro_winkler

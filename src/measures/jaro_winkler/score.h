// The definition of the score, and the bound on it that every filter rests on.
#pragma once

#include <algorithm>
#include <cmath>

#include "runtime/portable.h"

namespace pgk::jaro_winkler {

constexpr int kMaxPrefix = 4;
constexpr double kMaxPrefixWeight = 0.25;
constexpr uint32_t kMaxLength = 65535;

// Below every score and every cutoff: the pair was given up.
constexpr double kRejected = -1;

struct Scoring {
  double prefix_weight = 0.1;
  bool textbook = false;

  void serialize(auto&& visit) { visit(prefix_weight, textbook); }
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
PGK_HOST_DEVICE double score_by(Scoring scoring, Length a, Length b, Count matches,
                                int out_of_order, int prefix) {
  const double m = matches.count;
  const double t = (out_of_order & (scoring.textbook ? ~0 : ~1)) * 0.5;
  const double jaro = Length{3}.divide(a.divide(m) + b.divide(m) + matches.divide(m - t));
  const double boosted = jaro + prefix * scoring.prefix_weight * (1 - jaro);
  const double result = jaro > (scoring.textbook ? -1 : 0.7) ? boosted : jaro;
  return a.count + b.count == 0 ? 1 : result;
}

PGK_HOST_DEVICE double score(Scoring scoring, int length_a, int length_b, Matches matches,
                             int prefix) {
  return score_by(scoring, Divisor{length_a}, Divisor{length_b}, Divisor{matches.count},
                  matches.out_of_order, prefix);
}

// What it takes to score `cutoff` or more with a common prefix of at most `prefix`.
//
// With nothing out of order, 3 jaro = m/la + m/lb + 1, which gives a least m/la + m/lb. Each step
// gives away far more than floats can lose in it, so the bound errs only towards keeping a pair.
class Bound {
 public:
  PGK_HOST_DEVICE Bound(Scoring scoring, double cutoff, int prefix) {
    constexpr float kSlack = 2e-6F;
    const float score_gap = static_cast<float>(1 - cutoff) + kSlack;
    const float left_by_bonus =
        1 - kSlack - static_cast<float>(prefix) * static_cast<float>(scoring.prefix_weight);
    const float boosted_gap = score_gap / std::max(left_by_bonus, kSlack * kSlack);
    const float widest_with_bonus = scoring.textbook ? 1 : 0.3F + kSlack;
    const float jaro_gap = std::max(score_gap, std::min(boosted_gap, widest_with_bonus));
    least_shares_ = 2 - 3 * jaro_gap - kSlack;
  }

  PGK_HOST_DEVICE bool allows(int length_a, int length_b, int matches) const {
    const auto a = static_cast<float>(length_a);
    const auto b = static_cast<float>(length_b);
    return static_cast<float>(matches) * (a + b) >= least_shares_ * a * b;
  }

  // The fewest matches with any string of `shortest` characters or more.
  PGK_HOST_DEVICE int fewest_matches(int length, int shortest) const {
    const auto a = static_cast<float>(length);
    const auto b = static_cast<float>(std::max(shortest, 1));
    const float exact = std::max(least_shares_, 0.0F) * a * b / (a + b);
    const int whole = static_cast<int>(exact);
    return whole + (static_cast<float>(whole) < exact ? 1 : 0);
  }

 private:
  float least_shares_;
};

}  // namespace pgk::jaro_winkler

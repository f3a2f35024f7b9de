#include <gtest/gtest.h>

#include <numeric>

#include "measures/jaro_winkler/bound.h"
#include "text/encoding.h"

namespace pgk::test {
namespace {

using namespace jaro_winkler;  // NOLINT(google-build-using-namespace)

TEST(JaroWinklerScore, FastDivisionRoundsAsDivisionDoes) {
  for (int a = 1; a <= int{kMaxLength}; a += a < 200 ? 1 : 97) {
    for (int b = 1; b <= 64; ++b) {
      for (int matches = 0; matches <= std::min(a, b); ++matches) {
        for (int swapped = 0; swapped <= matches; ++swapped) {
          const Formula formula{0.1, true};
          ASSERT_EQ(
              score_by(formula, FastDivisor{a}, FastDivisor{b}, FastDivisor{matches}, swapped, 0),
              score(formula, a, b, {matches, swapped}, 0));
        }
      }
    }
  }
}

// A pair's own score is the hardest cutoff that the bound must let it reach.
TEST(JaroWinklerBound, AllowsEveryPairAtItsOwnScore) {
  std::vector<int> lengths(40);
  std::iota(lengths.begin(), lengths.end(), 1);
  lengths.insert(lengths.end(), {100, 255, 1000, 65534, 65535});
  for (const Formula formula : {Formula{0.1, false},
                                {0.1, true},
                                {0, false},
                                {0.25, false},
                                {0.25, true},
                                {0.2499999, true}}) {
    for (const int a : lengths) {
      for (const int b : lengths) {
        for (int matches = std::min(a, b); matches >= 0; matches -= 1 + matches / 50) {
          for (int prefix = 0; prefix <= std::min(matches, kMaxPrefix); ++prefix) {
            const Bound bound(formula, score(formula, a, b, {matches, 0}, prefix), prefix);
            ASSERT_TRUE(bound.allows(a, b, matches) && bound.fewest_matches(a, b) <= matches)
                << a << ' ' << b << ' ' << matches << ' ' << prefix;
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace pgk::test

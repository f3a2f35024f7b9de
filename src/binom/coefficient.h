// Binomial coefficients that fit a bigint, with no division and no overflow on the way.
#pragma once

#include <array>

#include "runtime/portable.h"

namespace pgk::binom {

constexpr int64_t kNoResult = -1;

struct Tables {
  static constexpr int kRows = 68;  // beyond these, only coefficients near the edge fit
  static constexpr int kMaxK = 33;  // C(2k, k) overflows for every greater k

  // Pascal's triangle, left half.
  std::array<std::array<int64_t, kMaxK + 1>, kRows> small{};
  // The greatest n for which C(n, k) fits.
  std::array<int64_t, kMaxK + 1> max_n{};
  // k! = 2^twos * odd, and odd * inverse = 1 modulo 2^64.
  std::array<uint64_t, kMaxK + 1> inverse{};
  std::array<int, kMaxK + 1> twos{};
};

const Tables& tables();

PGK_SHARED int trailing_zeros(uint64_t x) { return count_ones((x & -x) - 1); }

// C(n, k), or kNoResult if n is negative or the result overflows.
PGK_SHARED int64_t coefficient(const Tables& tables, int64_t n, int64_t k) {
  if (n < 0) return kNoResult;
  if (k < 0 || k > n) return 0;
  if (k > n - k) k = n - k;
  if (k > Tables::kMaxK || n > tables.max_n[k]) return kNoResult;
  if (n < Tables::kRows) return tables.small[n][k];

  // The result fits, so it is enough to know it modulo 2^64, where odd numbers have inverses.
  uint64_t odd = tables.inverse[k];
  int twos = -tables.twos[k];
  for (int64_t i = 0; i < k; ++i) {
    const auto factor = static_cast<uint64_t>(n - i);
    const int zeros = trailing_zeros(factor);
    odd *= factor >> zeros;
    twos += zeros;
  }
  return static_cast<int64_t>(odd << twos);
}

}  // namespace pgk::binom

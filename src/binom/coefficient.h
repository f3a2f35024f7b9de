// Binomial coefficients that fit a bigint, with no division and no overflow on the way.
#pragma once

#include <algorithm>
#include <array>

#include "runtime/portable.h"

namespace pgk::binom {

constexpr int64_t kNoResult = -1;

struct Tables {
  static constexpr int kMaxK = 33;  // C(2k, k) overflows for every greater k
  // From this k on, few enough coefficients fit that all of them are listed.
  static constexpr int kFirstListed = 6;
  static constexpr int kListed = 9079;

  // The greatest n for which C(n, k) fits.
  std::array<int64_t, kMaxK + 1> max_n{};
  // C(n, k) is listed[starts[k] + n].
  std::array<int, kMaxK + 1> starts{};
  std::array<int64_t, kListed> listed{};
  // k! = 2^twos * odd, and odd * inverse = 1 modulo 2^64.
  std::array<uint64_t, kFirstListed> inverse{};
  std::array<int, kFirstListed> twos{};
};

const Tables& tables();

// C(n, k), or kNoResult if n is negative or the result overflows.
PGK_HOST_DEVICE int64_t coefficient(const Tables& tables, int64_t n, int64_t k) {
  if (n < 0) return kNoResult;
  if (k < 0 || k > n) return 0;
  k = std::min(k, n - k);
  if (k > Tables::kMaxK || n > tables.max_n[k]) return kNoResult;
  if (k >= Tables::kFirstListed) return tables.listed[tables.starts[k] + n];

  // The division is exact and its result fits, so a product with the inverse does it.
  unsigned __int128 product = 1;
  for (int64_t i = 0; i < k; ++i) product *= static_cast<uint64_t>(n - i);
  return static_cast<int64_t>(static_cast<uint64_t>(product >> tables.twos[k]) * tables.inverse[k]);
}

}  // namespace pgk::binom

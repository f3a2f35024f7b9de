#include "binom/coefficient.h"

namespace pgk::binom {
namespace {

// C(n, k) for k <= n / 2, the slow way.
int64_t by_division(int64_t n, int k) {
  unsigned __int128 value = 1;
  for (int i = 1; i <= k; ++i) {
    value = value * (n - k + i) / i;
    if (value > INT64_MAX) return kNoResult;
  }
  return static_cast<int64_t>(value);
}

int64_t greatest_n(int k) {
  int64_t fits = int64_t{2} * k;
  for (int64_t step = int64_t{1} << 62; step > 0; step /= 2) {
    if (step <= INT64_MAX - fits && by_division(fits + step, k) != kNoResult) fits += step;
  }
  return fits;
}

// Newton's method doubles the number of right bits, from three.
uint64_t inverse_of_odd(uint64_t odd) {
  uint64_t inverse = odd;
  for (int i = 0; i < 5; ++i) inverse *= 2 - odd * inverse;
  return inverse;
}

Tables make_tables() {
  Tables made;
  uint64_t factorial = 1;
  int listed = 0;
  for (int k = 0; k <= Tables::kMaxK; ++k) {
    made.max_n[k] = greatest_n(k);
    if (k < Tables::kFirstListed) {
      factorial *= std::max(k, 1);
      made.twos[k] = std::countr_zero(factorial);
      made.inverse[k] = inverse_of_odd(factorial >> made.twos[k]);
      continue;
    }
    made.starts[k] = listed - 2 * k;
    for (int n = 2 * k; n <= made.max_n[k]; ++n) made.listed.at(listed++) = by_division(n, k);
  }
  return made;
}

}  // namespace

const Tables& tables() {
  static const Tables made = make_tables();
  return made;
}

}  // namespace pgk::binom

#include <gmpxx.h>

#include "devices.h"

namespace pgk::test {
namespace {

mpz_class exact(int64_t n, int64_t k) {
  if (k < 0 || k > n) return 0;
  mpz_class value = 1;
  for (int64_t i = 0; i < std::min(k, n - k); ++i) value = value * (n - i) / (i + 1);
  return value;
}

// The greatest n for which C(n, k) fits, for k >= 2.
int64_t last_that_fits(int64_t k) {
  int64_t n = k;
  for (int64_t step = int64_t{1} << 33; step > 0; step /= 2) {
    if (exact(n + step, k).fits_slong_p()) n += step;
  }
  return n;
}

PGK_ON_EACH_DEVICE(Binom);

TEST_P(Binom, IsExactWheneverTheResultFits) {
  std::vector<int64_t> ns;
  std::vector<int64_t> ks;
  std::vector<int64_t> expected;
  const auto add = [&](int64_t n, int64_t k) {
    if (!exact(n, k).fits_slong_p()) return;
    ns.push_back(n);
    ks.push_back(k);
    expected.push_back(exact(n, k).get_si());
  };
  for (int64_t n = 0; n < 150; ++n) {
    for (int64_t k = -1; k <= n + 1; ++k) add(n, k);
  }
  for (int64_t k = 2; k < 34; ++k) {
    add(last_that_fits(k), k);
    add(last_that_fits(k), last_that_fits(k) - k);
  }
  for (const int64_t k : {INT64_MIN, int64_t{0}, int64_t{1}, INT64_MAX - 1, INT64_MAX})
    add(INT64_MAX, k);
  EXPECT_EQ(run<int64_t>(binom::Job{ns, ks}, false), expected);
}

TEST_P(Binom, NamesTheFirstPositionThatOverflows) {
  for (int64_t k = 2; k < 36; ++k) {
    const int64_t too_large = last_that_fits(k) + 1;
    const std::vector<int64_t> ns{1, too_large, too_large};
    try {
      run<int64_t>(binom::Job{ns, {&k, 1}});
      ADD_FAILURE() << "no error for k = " << k;
    } catch (const Error& error) {
      EXPECT_EQ(error.code, "22003");
      EXPECT_NE(std::string(error.what()).find("position 2 "), std::string::npos);
    }
  }
}

}  // namespace
}  // namespace pgk::test

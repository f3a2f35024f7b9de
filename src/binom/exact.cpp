#include "binom/exact.h"

#include <gmpxx.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace pgk::binom {
namespace {

// A lower bound on log10 C(n, k) for 0 < k <= n / 2, from C(n, k) >= 2^(n H(k/n)) / (n + 1).
double fewest_digits(double n, double k) {
  const double entropy = k * std::log(n / k) - (n - k) * std::log1p(-k / n);
  return (entropy - std::log(n + 1)) / std::numbers::ln10 - 1;
}

}  // namespace

std::optional<std::string> decimal(int64_t n, int64_t k, size_t max_digits) {
  if (k < 0 || k > n) return "0";
  k = std::min(k, n - k);
  // GMP cannot be stopped, and aborts when memory runs out, so it never sees a large result.
  if (k > 0 && fewest_digits(static_cast<double>(n), static_cast<double>(k)) >
                   static_cast<double>(max_digits)) {
    return std::nullopt;
  }
  mpz_class value;
  // The first sieves primes up to n if k is a large part of it, and is quadratic otherwise.
  if (k > n / 16) {
    mpz_bin_uiui(value.get_mpz_t(), n, k);
  } else {
    mpz_bin_ui(value.get_mpz_t(), mpz_class(n).get_mpz_t(), k);
  }
  std::string digits = value.get_str();
  if (digits.size() > max_digits) return std::nullopt;
  return digits;
}

}  // namespace pgk::binom

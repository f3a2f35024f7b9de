// Binomial coefficients of any size.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace pgk::binom {

// C(n, k) in decimal, for n >= 0. Nothing if that takes more than `max_digits`.
std::optional<std::string> decimal(int64_t n, int64_t k, size_t max_digits);

}  // namespace pgk::binom

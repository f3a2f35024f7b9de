// Jaro-Winkler by its definition. It shares no code with the product.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace pgk::test {

inline double naive_score(const std::u32string& a, const std::u32string& b, double prefix_weight,
                          bool textbook) {
  if (a.empty() && b.empty()) return 1;
  const int la = static_cast<int>(a.size());
  const int lb = static_cast<int>(b.size());
  const int window = std::max(std::max(la, lb) / 2 - 1, 0);

  std::vector<char> taken(lb);
  std::u32string from_a;
  for (int i = 0; i < la; ++i) {
    for (int j = std::max(i - window, 0); j <= std::min(i + window, lb - 1); ++j) {
      if (taken[j] != 0 || a[i] != b[j]) continue;
      taken[j] = 1;
      from_a += a[i];
      break;
    }
  }
  if (from_a.empty()) return 0;

  int out_of_order = 0;
  for (int j = 0, next = 0; j < lb; ++j) {
    if (taken[j] != 0 && b[j] != from_a[next++]) ++out_of_order;
  }
  int prefix = 0;
  while (prefix < std::min({la, lb, 4}) && a[prefix] == b[prefix]) ++prefix;

  const auto m = static_cast<double>(from_a.size());
  const double t = (textbook ? out_of_order : out_of_order - out_of_order % 2) / 2.0;
  const double jaro = (m / la + m / lb + (m - t) / m) / 3;
  return textbook || jaro > 0.7 ? jaro + prefix * prefix_weight * (1 - jaro) : jaro;
}

}  // namespace pgk::test

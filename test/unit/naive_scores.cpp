#include "naive_scores.h"

#include <algorithm>
#include <numeric>

namespace pgk::test {

double naive_jaro_winkler(const std::u32string& a, const std::u32string& b, double prefix_weight,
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

int naive_distance(const std::u32string& a, const std::u32string& b) {
  std::vector<int> above(b.size() + 1);
  std::iota(above.begin(), above.end(), 0);
  std::vector<int> row(above.size());
  for (size_t i = 0; i < a.size(); ++i) {
    row[0] = above[0] + 1;
    for (size_t j = 0; j < b.size(); ++j)
      row[j + 1] = std::min({row[j] + 1, above[j + 1] + 1, above[j] + (a[i] == b[j] ? 0 : 1)});
    std::swap(above, row);
  }
  return above.back();
}

double naive_edit_similarity(const std::u32string& a, const std::u32string& b) {
  return a == b ? 1 : 1 - naive_distance(a, b) / static_cast<double>(std::max(a.size(), b.size()));
}

int naive_osa_distance(const std::u32string& a, const std::u32string& b) {
  const size_t width = b.size() + 1;
  std::vector<int> table((a.size() + 1) * width);
  const auto cell = [&](size_t i, size_t j) -> int& { return table[i * width + j]; };
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      cell(i, j) = i == 0 || j == 0
                       ? static_cast<int>(i + j)
                       : std::min({cell(i - 1, j) + 1, cell(i, j - 1) + 1,
                                   cell(i - 1, j - 1) + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        cell(i, j) = std::min(cell(i, j), cell(i - 2, j - 2) + 1);
    }
  }
  return table.back();
}

double naive_osa_similarity(const std::u32string& a, const std::u32string& b) {
  return a == b ? 1
                : 1 - naive_osa_distance(a, b) / static_cast<double>(std::max(a.size(), b.size()));
}

std::vector<std::u32string> words_of(const std::u32string& text) {
  std::vector<std::u32string> words(1);
  for (const char32_t character : text) {
    if (character == 'c') {
      words.emplace_back();
    } else {
      words.back() += character;
    }
  }
  std::erase(words, U"");
  return words;
}

std::set<std::u32string> trigrams_of(const std::u32string& text) {
  std::set<std::u32string> trigrams;
  for (const std::u32string& word : words_of(text)) {
    for (size_t i = 0; i <= word.size(); ++i) trigrams.insert((U"  " + word + U" ").substr(i, 3));
  }
  return trigrams;
}

double naive_trigram_similarity(const std::set<std::u32string>& a,
                                const std::set<std::u32string>& b) {
  const size_t shared =
      std::ranges::count_if(a, [&](const auto& trigram) { return b.contains(trigram); });
  return shared == 0
             ? 0
             : static_cast<double>(shared) / static_cast<double>(a.size() + b.size() - shared);
}

double naive_containment(const std::set<std::u32string>& part,
                         const std::set<std::u32string>& whole) {
  const auto shared =
      std::ranges::count_if(part, [&](const auto& trigram) { return whole.contains(trigram); });
  return shared == 0 ? 0 : static_cast<double>(shared) / static_cast<double>(part.size());
}

}  // namespace pgk::test

// The measures by their definitions. They share no code with the product.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace pgk::test {

double naive_jaro_winkler(const std::u32string& a, const std::u32string& b, double prefix_weight,
                          bool textbook);

int naive_distance(const std::u32string& a, const std::u32string& b);
double naive_edit_similarity(const std::u32string& a, const std::u32string& b);
int naive_osa_distance(const std::u32string& a, const std::u32string& b);
double naive_osa_similarity(const std::u32string& a, const std::u32string& b);

// The letter c stands between words.
std::vector<std::u32string> words_of(const std::u32string& text);
std::set<std::u32string> trigrams_of(const std::u32string& text);
double naive_trigram_similarity(const std::set<std::u32string>& a,
                                const std::set<std::u32string>& b);
// The share of `part` that `whole` has.
double naive_containment(const std::set<std::u32string>& part,
                         const std::set<std::u32string>& whole);

}  // namespace pgk::test

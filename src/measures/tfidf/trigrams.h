// The trigrams that TF-IDF weighs: those of a folded text without its spaces, padded by one space
// at each end. So a text has one for each letter, and they run across its words.
#pragma once

#include <array>

#include "text/speller.h"

namespace pgk::tfidf {

// Three code points, the first on top. None is 0.
using Trigram = uint64_t;
using Letters = std::array<char32_t, 3>;

constexpr int kLetterBits = 21;

constexpr Trigram trigram_of(const Letters& letters) {
  return (Trigram{letters[0]} << kLetterBits | letters[1]) << kLetterBits | letters[2];
}

constexpr Letters letters_of(Trigram trigram) {
  const auto letter = [&](int place) {
    return static_cast<char32_t>(trigram >> place * kLetterBits & ((1U << kLetterBits) - 1));
  };
  return {letter(2), letter(1), letter(0)};
}

// The code points of a folded text, in order and without its spaces. A Speller: a trigram would not
// fit a symbol, and two that shared a hash would score as one. The text is always in UTF-8.
Symbols spell(Encoding unused, Bytes folded, std::vector<Symbol>& scratch);

// Of a text that spell() has given. A trigram may come more than once.
template <class Use>
void for_trigrams(Symbols text, const Use& use) {
  char32_t before = ' ';
  for (size_t i = 0; i < text.size(); ++i) {
    use(trigram_of({before, text[i], i + 1 < text.size() ? text[i + 1] : U' '}));
    before = text[i];
  }
}

}  // namespace pgk::tfidf

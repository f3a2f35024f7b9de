// The trigrams of a value: one around each letter, with a space at each end.
#pragma once

#include <bit>
#include <utility>
#include <vector>

#include "text/utf8.h"

namespace pgk::linkage {

// Calls use(the letter, its trigram), both in UTF-8. `padded` is scratch.
template <class Use>
void for_trigrams(Bytes value, std::vector<uint8_t>& padded, const Use& use) {
  padded.assign(value.size() + 2, ' ');
  std::ranges::copy(value, padded.begin() + 1);
  const uint8_t* const last = &padded.back();
  const auto after = [&](const uint8_t* letter) {
    return *letter < kFirstWideCode ? letter + 1
                                    : std::min(letter + std::countl_one(*letter), last);
  };
  for (const uint8_t *before = padded.data(), *letter = before + 1; letter < last;) {
    const uint8_t* const next = after(letter);
    use(Bytes(letter, next), Bytes(before, after(next)));
    before = std::exchange(letter, next);
  }
}

}  // namespace pgk::linkage

// Symbols, and sets of positions in a text with one bit for each.
#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "runtime/portable.h"

namespace pgk {

// A character's number in an Alphabet.
using Symbol = uint32_t;
using Symbols = std::span<const Symbol>;

// The positions of a longer text do not fit in registers. The GPU leaves such queries to the CPU.
constexpr uint32_t kMaxBitParallel = 256;

template <class Word, int Words>
struct Positions {
  static constexpr int kWordBits = 8 * sizeof(Word);

  Word words[Words];

  PGK_HOST_DEVICE static Positions below(int end) {
    Positions set;
    for (int i = 0; i < Words; ++i) {
      const int bits = std::max(end - i * kWordBits, 0);
      set.words[i] = bits >= kWordBits ? ~Word{0} : (Word{1} << bits) - 1;
    }
    return set;
  }

  template <class Operation>
  PGK_HOST_DEVICE Positions with(const Positions& other, Operation operation) const {
    Positions set;
    for (int i = 0; i < Words; ++i) set.words[i] = operation(words[i], other.words[i]);
    return set;
  }
  PGK_HOST_DEVICE Positions operator&(const Positions& other) const {
    return with(other, std::bit_and());
  }
  PGK_HOST_DEVICE Positions operator|(const Positions& other) const {
    return with(other, std::bit_or());
  }
  PGK_HOST_DEVICE Positions operator-(const Positions& other) const {
    return with(other, [](Word a, Word b) { return a & ~b; });
  }

  PGK_HOST_DEVICE bool any() const {
    Word all = 0;
    for (int i = 0; i < Words; ++i) all |= words[i];
    return all != 0;
  }
  PGK_HOST_DEVICE int count() const {
    int sum = 0;
    for (int i = 0; i < Words; ++i) sum += count_ones(words[i]);
    return sum;
  }

  // The lowest position alone, or none unless `wanted`.
  PGK_HOST_DEVICE Positions lowest(bool wanted = true) const {
    Positions set;
    for (int i = 0; i < Words; ++i) {
      set.words[i] = words[i] & (0 - words[i]) & (0 - Word{wanted});
      wanted &= words[i] == 0;
    }
    return set;
  }

  PGK_HOST_DEVICE void slide(bool keep_first) {
    for (int i = Words - 1; i > 0; --i) words[i] = words[i] << 1 | words[i - 1] >> (kWordBits - 1);
    words[0] = (words[0] << 1) + Word{keep_first};
  }
};

}  // namespace pgk

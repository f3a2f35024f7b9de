// One string of any length, made ready to be matched against many on a core.
#pragma once

#include <vector>

#include "measures/jaro_winkler/match.h"
#include "runtime/buffer.h"
#include "runtime/pacer.h"

namespace pgk::jaro_winkler {

class Pattern {
 public:
  Pattern(Memory& memory, size_t alphabet_size)
      : memory_(&memory), alphabet_size_(alphabet_size), masks_(memory, kWords * alphabet_size) {}

  // The symbols must stay as they are until the next assign.
  PGK_INLINE void assign(Symbols symbols) {
    if (symbols.data() == symbols_.data() && symbols.size() == symbols_.size()) return;
    if (std::max(symbols.size(), symbols_.size()) > kWordBits) return assign_long(symbols);
    for (const Symbol symbol : symbols_) masks_[symbol] = 0;
    uint64_t bit = 1;
    for (const Symbol symbol : symbols) masks_[symbol] |= std::exchange(bit, bit << 1);
    symbols_ = symbols;
  }

  PGK_INLINE double score(Formula formula, Symbols text, double cutoff) {
    return score_texts(formula, symbols_, text, cutoff, Matcher{*this});
  }

 private:
  static constexpr size_t kWordBits = 64;
  static constexpr size_t kWords = kMaxBitParallel / kWordBits;

  template <int Words>
  struct Masks {
    const uint64_t* masks;
    size_t stride;
    PGK_INLINE Positions<uint64_t, Words> operator()(Symbol symbol) const {
      Positions<uint64_t, Words> set;
      for (int i = 0; i < Words; ++i) set.words[i] = masks[i * stride + symbol];
      return set;
    }
  };

  struct Matcher {
    Pattern& pattern;
    PGK_INLINE Matches operator()(const Question& question) const {
      const uint64_t* const masks = pattern.masks_.data();
      const size_t stride = pattern.alphabet_size_;
      const size_t length = question.length;
      if (length <= kWordBits) return match(question, Masks<1>{masks, stride});
      if (length <= 2 * kWordBits) return match(question, Masks<2>{masks, stride});
      if (length <= kMaxBitParallel) return match(question, Masks<kWords>{masks, stride});
      return pattern.match_by_lists(question);
    }
  };

  void assign_long(Symbols symbols);
  Matches match_by_lists(const Question& question);

  Memory* memory_;
  size_t alphabet_size_;
  Symbols symbols_;
  Buffer<uint64_t> masks_;  // [word][symbol]

  // Past kMaxBitParallel, each symbol's positions form a list. Positions count from 1; 0 ends it.
  Buffer<uint16_t> firsts_;
  Buffer<uint16_t> cursors_;
  std::vector<uint16_t> next_;
  std::vector<uint64_t> taken_;
  std::vector<Symbol> matched_;
};

class Scorer {
 public:
  Scorer(Memory& memory, Pacer& pacer, size_t alphabet_size)
      : pacer_(&pacer), pattern_(memory, alphabet_size) {}

  PGK_INLINE double score(Formula formula, Symbols query, Symbols target, double cutoff) {
    pacer_->spend(query.size() + target.size());
    pattern_.assign(query);
    return pattern_.score(formula, target, cutoff);
  }

  void forget() { pattern_.assign({}); }

 private:
  Pacer* pacer_;
  Pattern pattern_;
};

}  // namespace pgk::jaro_winkler

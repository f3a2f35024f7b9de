// Scores pairs of any length on one core. It is quickest when the first text stays the same.
#pragma once

#include <vector>

#include "measures/edit/column.h"
#include "measures/edit/score.h"
#include "runtime/buffer.h"
#include "runtime/pacer.h"

namespace pgk::edit {

class Scorer {
 public:
  static constexpr size_t kRows = 64;  // of a strip

  Scorer(Memory& memory, Pacer& pacer, size_t alphabet_size)
      : pacer_(&pacer), masks_(memory, alphabet_size) {}

  // The pattern's symbols must stay as they are until the next call, or forget().
  PGK_INLINE double score(Formula formula, Symbols pattern, Symbols text, double cutoff) {
    return score_texts(formula, pattern, text, cutoff, [&](int most) {
      pacer_->spend(text.size());
      if (most == 0) return std::ranges::equal(pattern, text) ? 0 : 1;
      if (pattern.size() > kRows) {
        return formula.swaps ? distance_in_strips<true>(pattern, text, most)
                             : distance_in_strips<false>(pattern, text, most);
      }
      hold(pattern);
      const uint64_t* const masks = masks_.data();
      return distance_by_columns<uint64_t, 1>(
          formula.swaps, static_cast<int>(pattern.size()), text,
          [&](Symbol symbol) { return Positions<uint64_t, 1>{masks[symbol]}; });
    });
  }

  void forget() { hold({}); }

 private:
  PGK_INLINE void hold(Symbols rows) {
    if (rows.data() == held_.data() && rows.size() == held_.size()) return;
    for (const Symbol symbol : held_) masks_[symbol] = 0;
    uint64_t bit = 1;
    for (const Symbol symbol : rows) masks_[symbol] |= std::exchange(bit, bit << 1);
    held_ = rows;
  }

  template <bool Swaps>
  int distance_in_strips(Symbols pattern, Symbols text, size_t most);

  Pacer* pacer_;
  Symbols held_;
  Buffer<uint64_t> masks_;  // the positions of each symbol in held_
  std::vector<Carry<uint8_t>> carries_;
};

}  // namespace pgk::edit

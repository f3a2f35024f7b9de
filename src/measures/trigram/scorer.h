// Scores pairs on one core. It is quickest when the first text stays the same.
#pragma once

#include "measures/trigram/score.h"
#include "runtime/buffer.h"
#include "runtime/pacer.h"

namespace pgk::trigram {

// Merging two lists waits for each step. Most pairs are ruled out sooner by looking up one text's
// trigrams in a table of the other's, where collisions can only add to the count.
class Scorer {
 public:
  Scorer(Memory& memory, Pacer& pacer, size_t /*alphabet_size*/)
      : pacer_(&pacer), is_held_(memory, 1 << kSlotBits) {}

  PGK_INLINE double score(Formula formula, Symbols query, Symbols target, double cutoff) {
    pacer_->spend(query.size() + target.size());
    if (query.data() != held_.data() || query.size() != held_.size()) hold(query);
    int at_most = 0;
    for (const Symbol symbol : target) at_most += is_held_[slot_of(symbol)];
    if (at_most < formula.fewest_shared(cutoff, static_cast<int>(query.size()),
                                        static_cast<int>(target.size())))
      return search::kRejected;
    return at_most == 0 ? 0 : trigram::score(formula, query, target, cutoff);
  }

  void forget() { hold({}); }

 private:
  static constexpr int kSlotBits = 13;
  static size_t slot_of(Symbol symbol) { return symbol >> (32 - kSlotBits); }

  void hold(Symbols query) {
    uint8_t* const is_held = is_held_.data();
    for (const Symbol symbol : std::exchange(held_, query)) is_held[slot_of(symbol)] = 0;
    for (const Symbol symbol : query) is_held[slot_of(symbol)] = 1;
  }

  Pacer* pacer_;
  Symbols held_;
  Buffer<uint8_t> is_held_;
};

}  // namespace pgk::trigram

// Scores pairs on one core. It is quickest when the first text stays the same.
#pragma once

#include <array>

#include "measures/trigram/score.h"
#include "runtime/pacer.h"

namespace pgk::trigram {

// Merging two lists waits for each step. Most pairs are ruled out sooner by looking up one text's
// trigrams in a table of the other's, where collisions can only add to the count.
class Scorer {
 public:
  explicit Scorer(Pacer& pacer) : pacer_(pacer) {}

  // The query's symbols must stay as they are while this lasts.
  PGK_HOST_DEVICE double score(Symbols query, Symbols target, double cutoff) {
    pacer_.spend(query.size() + target.size());
    if (query.data() != held_.data() || query.size() != held_.size()) {
      for (const Symbol symbol : held_) is_held_[slot_of(symbol)] = 0;
      for (const Symbol symbol : query) is_held_[slot_of(symbol)] = 1;
      held_ = query;
    }
    int at_most = 0;
    for (const Symbol symbol : target) at_most += is_held_[slot_of(symbol)];
    if (at_most <
        fewest_shared(cutoff, static_cast<int>(query.size()), static_cast<int>(target.size())))
      return search::kRejected;
    return at_most == 0 ? 0 : trigram::score(query, target, cutoff);
  }

 private:
  static constexpr int kSlotBits = 13;
  static size_t slot_of(Symbol symbol) { return symbol >> (32 - kSlotBits); }

  Pacer& pacer_;
  Symbols held_;
  std::array<uint8_t, 1 << kSlotBits> is_held_{};
};

}  // namespace pgk::trigram

// What each trigram weighs, and the score that follows.
//
// Models are stored, so nothing here may ever change a score. Weights are integers, and all sums
// are exact in any order.
#pragma once

#include <cmath>
#include <vector>

#include "measures/tfidf/trigrams.h"
#include "runtime/keys.h"

namespace pgk::tfidf {

// In thousandths, from 1 up.
using Weight = uint16_t;
// A weight's square, or a sum of them. Folding makes at most 18 letters of a character, so a text's
// stays below 2^53.
using Mass = uint64_t;

constexpr size_t kMostTrigrams = size_t{1} << 22;  // in a model

// A view of a hash table.
struct Weights {
  struct Slot {
    Trigram trigram;  // 0 if it is free
    uint32_t mass;    // in a free one, that of a trigram never seen
  };

  std::span<const Slot> slots;

  void serialize(auto&& visit) { visit(slots); }
  void validate() const;

  // The trigram's slot, or else the free one that it would take.
  size_t place_of(Trigram trigram) const {
    size_t place = (scramble(trigram) >> 32) & (slots.size() - 1);
    while (slots[place].trigram != trigram && slots[place].trigram != 0)
      place = (place + 1) & (slots.size() - 1);
    return place;
  }
  uint32_t mass_of(Trigram trigram) const { return slots[place_of(trigram)].mass; }
};

// Owns one.
class WeightTable {
 public:
  // With room for `count` trigrams.
  WeightTable(size_t count, Weight unseen);

  // False if it has that trigram already.
  bool add(Trigram trigram, Weight weight);
  Weights view() const { return {slots_}; }

 private:
  std::vector<Weights::Slot> slots_;
};

// Of two texts of those masses, whose common trigrams have `shared`. The root of a rounded square
// is exact, so equal sets score 1, and no others as much.
PGK_HOST_DEVICE double cosine(Mass shared, Mass a, Mass b) {
  if (shared == 0) return 0;
  return static_cast<double>(shared) / std::sqrt(static_cast<double>(a) * static_cast<double>(b));
}

}  // namespace pgk::tfidf

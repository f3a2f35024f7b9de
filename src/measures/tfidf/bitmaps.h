// The commonest lists once more, with a bit for each target. A core reads those many times as fast.
#pragma once

#include "measures/tfidf/lists.h"

namespace pgk::tfidf {

// Targets that are read at once: a cache line of each bitmap.
constexpr uint32_t kStripTargets = 512;

class Bitmaps {
 public:
  // Of as many of the last ranks as take no more memory so than as lists.
  Bitmaps(Context& context, const Lists& lists);

  bool has(uint32_t rank) const { return rank >= first_rank_; }
  const uint8_t* of(uint32_t rank) const { return &bits_[(rank - first_rank_) * bytes_each_]; }

 private:
  size_t bytes_each_;
  uint32_t first_rank_;
  Buffer<uint8_t> bits_;
};

// Some lists and tallies, for the targets from a multiple of kStripTargets on.
struct Strip {
  struct List {
    const uint8_t* bits;
    uint8_t added;  // in units of 1 << shift
  };

  uint32_t first;
  std::span<const List> lists;
  int shift;
  const int16_t* tallies;  // so far, from the first target's on
};

// Writes the places whose tallies would reach `least` with these lists, and returns how many. The
// lists' sum is taken in a byte, so `least` is at most 255 units.
using FindHigh = size_t (*)(const Strip& strip, int16_t least, uint32_t* places);
FindHigh choose_find_high();

}  // namespace pgk::tfidf

// Cuts the targets into runs of similar texts, for each of which a measure needs only one bound.
#pragma once

#include <vector>

#include "runtime/range.h"
#include "search/measure.h"
#include "text/distinct_texts.h"

namespace pgk::search {

// The least and the greatest of some texts' heads.
struct Heads {
  uint32_t low = UINT32_MAX;
  uint32_t high = 0;

  void include(uint32_t head) {
    low = std::min(low, head);
    high = std::max(high, head);
  }
  // No text of these has a longer common prefix with one of those.
  PGK_HOST_DEVICE int longest_prefix(Heads other) const {
    const uint32_t later_start = std::max(low, other.low);
    // The minimum of a list would be a loop, which keeps the loops around this from vectorising.
    return common_head(std::min(std::min(high, other.high), later_start), later_start);
  }
};

// As count_ones, in steps that a compiler can vectorise for any processor.
PGK_HOST_DEVICE int count_ones_by_shifts(uint32_t word) {
#ifdef __CUDA_ARCH__
  return count_ones(word);
#else
  word -= word >> 1 & 0x55555555;
  word = (word & 0x33333333) + (word >> 2 & 0x33333333);
  word = (word + (word >> 4)) & 0x0f0f0f0f;
  word += word >> 8;
  return static_cast<int>((word + (word >> 16)) & 0x3f);
#endif
}

// Of the first word of some texts' signatures, which has the most telling features: the bits that
// all of them have, and those that any has.
struct CommonBits {
  uint32_t all = UINT32_MAX;
  uint32_t any = 0;

  void include(uint32_t word) {
    all &= word;
    any |= word;
  }
  // Each of these texts has at least so many symbols that find no partner in any of those.
  PGK_HOST_DEVICE int unpaired_in(CommonBits other) const {
    return count_ones_by_shifts(all & ~other.any);
  }
};

// Neighbouring targets, which one bound serves.
struct Tile {
  Range targets;
  Heads heads;
  int shortest = 0;
  int longest = 0;
  CommonBits bits = {0, UINT32_MAX};
};

// 0 for a text whose summary is not a signature.
inline uint32_t first_word(const TextsView& texts, const Traits& traits, size_t text) {
  return traits.summarize == nullptr ? texts.summaries<Signature>()[text].words[0] : 0;
}

std::vector<Tile> cut_tiles(Context& context, const DistinctTexts& targets, const Traits& traits);

}  // namespace pgk::search

// Cuts the targets into runs of similar texts, for each of which a measure needs only one bound.
#pragma once

#include <vector>

#include "runtime/range.h"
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
    return common_head(std::min({high, other.high, later_start}), later_start);
  }
};

// Neighbouring targets, which one bound serves.
struct Tile {
  Range targets;
  Heads heads;
  int shortest;
  int longest;
};

std::vector<Tile> cut_tiles(Context& context, const DistinctTexts& targets);

}  // namespace pgk::search

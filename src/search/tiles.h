// Cuts the right side into runs of similar records, and bounds the scores within each.
#pragma once

#include <vector>

#include "runtime/range.h"
#include "text/distinct_texts.h"

namespace pgk::jaro_winkler {

// The least and the greatest of some records' heads.
struct Heads {
  uint32_t low = UINT32_MAX;
  uint32_t high = 0;

  void include(uint32_t head) {
    low = std::min(low, head);
    high = std::max(high, head);
  }
  // No record of these has a longer common prefix with one of those.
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

  // How many of a query's characters may go unmatched in this tile; negative if no target can do.
  PGK_HOST_DEVICE int spare(Scoring scoring, int length, uint32_t head, double cutoff) const {
    const Bound bound(scoring, cutoff, heads.longest_prefix({head, head}));
    const int needed = bound.fewest_matches(length, shortest);
    return needed > longest ? -1 : length - needed;
  }
};

std::vector<Tile> cut_tiles(Context& context, const DistinctTexts& targets);

}  // namespace pgk::jaro_winkler

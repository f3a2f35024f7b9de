// What one query, or all of a task's, can find in a tile, by what its targets have in common.
#pragma once

#include "search/tiles.h"

namespace pgk::search {

// As a scan's `prefixes`: all pairs.
constexpr Range kAnyPrefix{0, kHeadLength + 1};

// Queries of one length.
struct Outline {
  int length = 0;
  Heads heads;
  CommonBits bits;
  double cutoff = 0;  // the lowest

  // How many of a query's symbols may lack a partner; negative if no pair with one of these
  // prefixes can reach the cutoff. The measure gives bound.spare(tile, length, prefix, cutoff),
  // which knows only lengths, and the longest common prefix that there may be.
  template <class Bound>
  PGK_HOST_DEVICE int spare_in(const Tile& tile, Range prefixes, const Bound& bound) const {
    const int prefix = tile.heads.longest_prefix(heads);
    const int spare =
        bound.spare(tile, length, std::min(prefix, static_cast<int>(prefixes.end) - 1), cutoff);
    const int most_paired =
        std::min(length - bits.unpaired_in(tile.bits), tile.longest - tile.bits.unpaired_in(bits));
    // By sign bits: given a choice here, compilers branch, and no longer vectorise loops over it.
    const int shortfalls =
        (most_paired - (length - spare)) | (prefix - static_cast<int>(prefixes.begin));
    return spare | shortfalls >> 31;
  }
};

}  // namespace pgk::search

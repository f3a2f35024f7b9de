// Cuts a scan into tasks.
#pragma once

#include <vector>

#include "search/scan.h"

namespace pgk::jaro_winkler {

// Neighbouring rows against a run of tiles. It goes round the tiles twice, starting where its
// rows would sort: first for the near ones, then for the rest.
struct Task {
  Range rows;
  Range columns;  // covers all of its rows' own ranges within its tiles
  Range tiles;
  uint32_t first_tile;
  Heads heads;

  PGK_SHARED uint32_t visits() const { return 2 * tiles.size(); }
  PGK_SHARED uint32_t tile_at(uint32_t visit) const {
    const uint32_t tile = first_tile + (visit < tiles.size() ? visit : visit - tiles.size());
    return tile < tiles.end ? tile : tile - tiles.size();
  }
  PGK_SHARED bool is_due(uint32_t visit, const Tile& tile) const {
    return (heads.longest_prefix(tile.heads) >= kNearPrefix) == (visit < tiles.size());
  }
  // The same rows against those of its tiles that are in `window`.
  Task within(Range window) const {
    Task part = *this;
    part.tiles = tiles & window;
    if (!part.tiles.contains(first_tile)) part.first_tile = part.tiles.begin;
    return part;
  }
};

struct Plan {
  std::vector<Task> tasks;  // in the order of their rows
  double share_per_visit = 0;
};

// Aims at `wanted_tasks` or more, as long as the heaps of the extra ones fit in spare_pairs.
Plan plan_tasks(Context& context, const Haystack& haystack, const Scan& scan, uint32_t task_rows,
                size_t wanted_tasks);

}  // namespace pgk::jaro_winkler

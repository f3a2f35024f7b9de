// Cuts a scan into tasks.
#pragma once

#include <vector>

#include "search/scan.h"

namespace pgk::search {

// Neighbouring queries against a run of tiles. It goes through the tiles twice, outwards from where
// its queries would sort: first for the near ones, then for the rest.
struct Task {
  Range queries;
  Range targets;  // covers all of its queries' own ranges within its tiles
  Range tiles;
  uint32_t first_tile;
  Outline outline;
  bool has_one_length;  // otherwise only the outline's heads hold

  PGK_HOST_DEVICE uint32_t visits() const { return 2 * tiles.size(); }
  PGK_HOST_DEVICE uint32_t tile_at(uint32_t visit) const {
    const uint32_t step = visit < tiles.size() ? visit : visit - tiles.size();
    const uint32_t tile = first_tile + (step % 2 == 0 ? tiles.size() - step / 2 : (step + 1) / 2);
    return tile < tiles.end ? tile : tile - tiles.size();
  }
  PGK_HOST_DEVICE bool is_due(uint32_t visit, const Tile& tile, Range prefixes) const {
    const int prefix = outline.heads.longest_prefix(tile.heads);
    return prefix >= static_cast<int>(prefixes.begin) &&
           (prefix >= kNearPrefix) == (visit < tiles.size());
  }
  template <class Bound>
  PGK_HOST_DEVICE bool may_match_in(const Tile& tile, Range prefixes, const Bound& bound) const {
    return !has_one_length || outline.spare_in(tile, prefixes, bound) >= 0;
  }
  // The same queries against those of its tiles that are in `window`.
  Task within(Range window) const {
    Task part = *this;
    part.tiles = tiles & window;
    if (!part.tiles.contains(first_tile)) part.first_tile = part.tiles.begin;
    return part;
  }
};

struct Plan {
  std::vector<Task> tasks;  // in the order of their queries
  double share_per_visit = 0;
};

// Aims at `wanted_tasks` or more, as long as the heaps of the extra ones fit in the scan's batch.
Plan plan_tasks(Context& context, const TiledTargets& prepared, const Scan& scan,
                uint32_t task_queries, size_t wanted_tasks);

}  // namespace pgk::search

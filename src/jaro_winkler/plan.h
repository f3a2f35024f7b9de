// Cuts a search into tasks. Left records are its rows, right records its columns.
#pragma once

#include <vector>

#include "jaro_winkler/jobs.h"
#include "jaro_winkler/records.h"
#include "jaro_winkler/tuning.h"

namespace pgk::jaro_winkler {

class Corpus;

struct Range {
  uint32_t begin;
  uint32_t end;

  static Range of(size_t begin, size_t end) {
    return {static_cast<uint32_t>(begin), static_cast<uint32_t>(end)};
  }

  PGK_SHARED bool empty() const { return begin >= end; }
  PGK_SHARED uint32_t size() const { return empty() ? 0 : end - begin; }
  PGK_SHARED bool contains(uint32_t i) const { return i >= begin && i < end; }
  PGK_SHARED Range operator&(Range other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
};

// The least and the greatest of some records' heads.
struct Heads {
  uint32_t low = UINT32_MAX;
  uint32_t high = 0;

  void include(uint32_t head) {
    low = std::min(low, head);
    high = std::max(high, head);
  }
  // No record of these has a longer common prefix with one of those.
  PGK_SHARED int longest_prefix(Heads other) const {
    const uint32_t later_start = std::max(low, other.low);
    return common_head(std::min({high, other.high, later_start}), later_start);
  }
};

// Neighbouring columns, which one bound serves.
struct Tile {
  Range columns;
  Heads heads;
  int shortest;
  int longest;

  // How many of a row's characters may go unmatched in this tile; negative if no column can do.
  PGK_SHARED int spare(Scoring scoring, int length, uint32_t head, double floor) const {
    const Bound bound(scoring, floor, heads.longest_prefix({head, head}));
    const int needed = bound.fewest_matches(length, shortest);
    return needed > longest ? -1 : length - needed;
  }
};

std::vector<Tile> cut_tiles(Context& context, const Corpus& columns);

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

// The right side, ready to be searched.
struct Haystack {
  const Corpus& columns;
  std::span<const Tile> tiles;
  Rules rules;
  size_t alphabet_size;
  bool filtered;  // whether signatures have any bits
};

// Told of each share of some work that gets done, on any thread.
using Advance = std::function<void(double)>;

// Some rows' search of a haystack.
struct Scan {
  const Corpus& rows;
  std::span<const Range> ranges;  // the columns that each row is compared with
  Range lengths;                  // only rows whose longest field is among these take part
  double min_score;
  // 0 for all pairs. Otherwise each row's best `keep`, and perhaps some more.
  uint32_t keep;
  // Takes batches of pairs, which name records by their first entries. On the job's thread.
  std::function<void(std::span<const Pair>)> consume;
  Advance advance;
};

// Whether `a` ranks before `b` among one left entry's matches.
struct Better {
  PGK_SHARED bool operator()(const Pair& a, const Pair& b) const {
    return a.score != b.score ? a.score > b.score : a.right < b.right;
  }
};

// Fills the places in a row's heap that no pair has taken.
constexpr Pair kNoPair{kNone, kNone, kRejected};

struct Plan {
  std::vector<Task> tasks;  // in the order of their rows
  double share_per_visit = 0;
};

// Aims at `wanted_tasks` or more, as long as the heaps of the extra ones stay small.
Plan plan_tasks(Context& context, const Haystack& haystack, const Scan& scan, uint32_t task_rows,
                size_t wanted_tasks);

}  // namespace pgk::jaro_winkler

#include "search/tiles.h"

#include "search/tuning.h"

namespace pgk::jaro_winkler {

std::vector<Tile> cut_tiles(Context& context, const DistinctTexts& targets) {
  const std::span<const DistinctText> records = targets.records;
  std::vector<std::vector<Tile>> parts(ceil_div(records.size(), kGrain));
  context.for_ranges(records.size(), kGrain, [&](size_t begin, size_t end) {
    std::vector<Tile>& tiles = parts[begin / kGrain];
    for (uint32_t i = begin; i < end; ++i) {
      const DistinctText& record = records[i];
      const uint32_t size = tiles.empty() ? kTileTargets : tiles.back().targets.size();
      if (size == kTileTargets ||
          (size >= kFewestTileTargets &&
           (record.length != records[i - 1].length || record.block != records[i - 1].block))) {
        tiles.push_back({{i, i}, {}, record.length, record.length});
      }
      Tile& tile = tiles.back();
      tile.targets.end = i + 1;
      tile.heads.include(record.head);
      tile.shortest = std::min<int>(tile.shortest, record.length);
      tile.longest = std::max<int>(tile.longest, record.length);
    }
  });
  std::vector<Tile> tiles;
  for (const std::vector<Tile>& part : parts) tiles.insert(tiles.end(), part.begin(), part.end());
  return tiles;
}

}  // namespace pgk::jaro_winkler

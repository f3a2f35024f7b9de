#include "search/tiles.h"

#include "search/tuning.h"

namespace pgk::search {

std::vector<Tile> cut_tiles(Context& context, const DistinctTexts& targets, const Traits& traits) {
  const std::span<const DistinctText> texts = targets.texts;
  std::vector<std::vector<Tile>> parts(ceil_div(texts.size(), kGrain));
  context.for_ranges(texts.size(), kGrain, [&](size_t begin, size_t end) {
    std::vector<Tile>& tiles = parts[begin / kGrain];
    for (uint32_t i = begin; i < end; ++i) {
      const DistinctText& text = texts[i];
      const uint32_t size = tiles.empty() ? kTileTargets : tiles.back().targets.size();
      if (size == kTileTargets ||
          (size >= kFewestTileTargets &&
           (text.length != texts[i - 1].length || text.block != texts[i - 1].block))) {
        tiles.push_back({{i, i}, {}, text.length, text.length, {}});
      }
      Tile& tile = tiles.back();
      tile.targets.end = i + 1;
      tile.heads.include(text.head);
      tile.bits.include(first_word(targets.view(), traits, i));
      tile.shortest = std::min<int>(tile.shortest, text.length);
      tile.longest = std::max<int>(tile.longest, text.length);
    }
  });
  std::vector<Tile> tiles;
  for (const std::vector<Tile>& part : parts) tiles.insert(tiles.end(), part.begin(), part.end());
  return tiles;
}

}  // namespace pgk::search

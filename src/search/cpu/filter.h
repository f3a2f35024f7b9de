// The cores' filters: which of a tile's columns could reach a row's floor.
#pragma once

#include <array>

#include "runtime/buffer.h"
#include "search/tasks.h"

namespace pgk::jaro_winkler {

// One bit for each column of a tile.
struct alignas(64) ColumnSet {
  std::array<uint64_t, kTileColumns / 64> words;
};

// For each bit of a signature, the columns that lack it. The last set is empty, for padding.
using TileBitmaps = std::array<ColumnSet, kSignatureBits + 1>;

Buffer<TileBitmaps> make_bitmaps(Context& context, const Haystack& haystack);

// A task's rows, member by member for SIMD.
struct FilterRows {
  // Features are counted four at a time.
  using FeatureGroup = std::array<uint16_t, 4>;

  FilterRows(const Haystack& haystack, const Scan& scan, const Task& task);

  size_t count;
  const Sketch* sketches;
  std::array<Range, kCpuTaskRows> columns;  // empty for a row that takes no part
  std::array<int, kCpuTaskRows> lengths;
  std::array<uint32_t, kCpuTaskRows> heads;
  std::array<double, kCpuTaskRows> floors;
  std::array<uint32_t, kCpuTaskRows + 1> group_starts;
  std::vector<FeatureGroup> groups;  // byte offsets into TileBitmaps
};

// The rows that have columns left in a tile. Sets may name columns outside a row's range.
struct Survivors {
  size_t count;
  std::array<uint32_t, kCpuTaskRows> rows;
  std::array<ColumnSet, kCpuTaskRows> columns;
};

// Without bitmaps, only lengths and heads rule pairs out.
void filter_texts(const FilterRows& rows, Scoring scoring, const Tile& tile,
                  const TileBitmaps* bitmaps, Survivors& survivors);

void filter_records(const FilterRows& rows, const Haystack& haystack, const Tile& tile,
                    Survivors& survivors);

}  // namespace pgk::jaro_winkler

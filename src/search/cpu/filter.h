// The cores' filters: which of a tile's targets could reach a query's cutoff.
#pragma once

#include <array>

#include "runtime/buffer.h"
#include "search/tasks.h"

namespace pgk::jaro_winkler {

// One bit for each target of a tile.
struct alignas(64) TargetSet {
  std::array<uint64_t, kTileTargets / 64> words;
};

// For each bit of a signature, the targets that lack it. The last set is empty, for padding.
using TileBitmaps = std::array<TargetSet, kSignatureBits + 1>;

Buffer<TileBitmaps> make_bitmaps(Context& context, const PreparedTargets& prepared);

// A task's queries, member by member for SIMD.
struct FilterQueries {
  // Features are counted four at a time.
  using FeatureGroup = std::array<uint16_t, 4>;

  FilterQueries(const PreparedTargets& prepared, const Scan& scan, const Task& task);

  size_t count;
  const Sketch* sketches;
  std::array<Range, kCpuTaskQueries> targets;  // empty for a query that takes no part
  std::array<int, kCpuTaskQueries> lengths;
  std::array<uint32_t, kCpuTaskQueries> heads;
  std::array<double, kCpuTaskQueries> cutoffs;
  std::array<uint32_t, kCpuTaskQueries + 1> group_starts;
  std::vector<FeatureGroup> groups;  // byte offsets into TileBitmaps
};

// The queries that have targets left in a tile. Sets may name targets outside a query's range.
struct Survivors {
  size_t count;
  std::array<uint32_t, kCpuTaskQueries> queries;
  std::array<TargetSet, kCpuTaskQueries> targets;
};

// Without bitmaps, only lengths and heads rule pairs out.
void filter_texts(const FilterQueries& queries, Scoring scoring, const Tile& tile,
                  const TileBitmaps* bitmaps, Survivors& survivors);

void filter_records(const FilterQueries& queries, const PreparedTargets& prepared, const Tile& tile,
                    Survivors& survivors);

}  // namespace pgk::jaro_winkler

// Sizes that decide speed and memory, and never a result.
#pragma once

#include "runtime/portable.h"

namespace pgk::jaro_winkler {

// With so few entries on a side, or so few pairs, scoring them all costs less than finding equal
// texts, sorting and building a filter.
constexpr size_t kFewEntries = 16;
constexpr size_t kFewPairs = 2048;

// Targets in a tile: one bit each in a cache line.
constexpr uint32_t kTileTargets = 512;
// A tile ends where the length or the block changes, which tightens its bound, unless that would
// leave it smaller than this.
constexpr uint32_t kFewestTileTargets = 128;
// Tiles that may share so long a prefix with a task's queries are visited first: the best matches
// are mostly there, and finding them early raises the cutoff for all other tiles.
constexpr int kNearPrefix = 2;

// Short texts scored by SIMD in the time that checking and scoring one alone takes.
constexpr size_t kSimdSpeedup = 5;

// Texts read to learn which features tell texts apart.
constexpr size_t kFeatureSample = 2048;

// A record's first field_count, whose features are learnt and filtered on. Leaving the others out
// only loosens the bound; each takes a table of the alphabet, and this many fill a core's cache.
constexpr size_t kFilteredFields = 16;

// Queries in a task. A core reads a tile's bitmaps from memory once for all of them; a warp keeps
// its queries' signatures in registers.
constexpr uint32_t kCpuTaskQueries = 256;
constexpr uint32_t kGpuTaskQueries = 64;
// With fewer tasks than this, targets are divided too, so that all of the device has work.
constexpr size_t kCpuTasksPerThread = 8;
constexpr size_t kGpuTasks = 8192;

// Pairs gathered before they are handed on.
constexpr size_t kPairBatch = 1 << 20;
// Pairs that `best` holds at once; it takes left entries in as many rounds as that needs.
constexpr size_t kKeptPairs = 16 << 20;
// `best` first keeps at most this many matches an entry, and goes deeper by this factor for
// entries that fill them, so that a huge k costs nothing unless there are that many matches.
constexpr uint32_t kFirstDepth = 128;
constexpr uint32_t kDepthStep = 16;

// Matrix cells scored at once: for each core what its cache holds, up to a limit. The GPU takes
// any SQL matrix in one launch if it may, since each launch ends with part of the card idle.
constexpr size_t kGpuBandCells = 128 << 20;
constexpr size_t kCpuBandCellsPerThread = 256 << 10;
constexpr size_t kBandCells = 8 << 20;
// A band builds the targets' masks anew, which takes as long as a few queries.
constexpr size_t kFewestBandRows = 64;

// A kernel that searches pauses after this long, for cancels and for other calls' kernels.
constexpr uint64_t kGpuTurnNanoseconds = 15'000'000;

}  // namespace pgk::jaro_winkler

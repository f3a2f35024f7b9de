// Sizes that decide speed and memory, and never a result.
#pragma once

#include "runtime/portable.h"

namespace pgk::search {

// Targets in a tile: one bit each in a cache line.
constexpr uint32_t kTileTargets = 512;
// A tile ends where the length or the block changes, which tightens its bound, unless that would
// leave it smaller than this.
constexpr uint32_t kFewestTileTargets = 128;
// Tiles that may share so long a prefix with a task's queries are visited first: the best matches
// are mostly there, and finding them early raises the cutoff for all other tiles.
constexpr int kNearPrefix = 2;

// Texts read to learn which features tell texts apart.
constexpr size_t kFeatureSample = 2048;

// A record's first fields, whose features are learnt and filtered on. Leaving the others out
// only loosens the bound; each takes a table of the alphabet, and this many fill a core's cache.
constexpr size_t kFilteredFields = 16;

// Queries in a task. A core reads a tile's bitmaps from memory once for all of them; a warp keeps
// its queries' signatures in registers.
constexpr uint32_t kCpuTaskQueries = 256;
constexpr uint32_t kGpuTaskQueries = 64;
// With fewer tasks than this, targets are divided too, so that all of the device has work.
constexpr size_t kCpuTasksPerThread = 8;
constexpr size_t kGpuTasks = 16384;
// With fewer visits of a query to a filtered tile, a task is mostly over before another core has
// woken.
constexpr size_t kFewestTaskVisits = 1024;

// Tests lower these three, so that small searches take the ways of large ones.
// Pairs for each text, from which a scan takes two passes.
inline size_t cpu_two_pass_pairs = 50'000;
inline size_t gpu_two_pass_pairs = 300'000;
// Fewer are prepared by the CPU in the time that the GPU's launches and copies take.
inline size_t fewest_entries_for_the_gpu = 50'000;

// Pairs gathered before they are handed on.
constexpr size_t kPairBatch = 1 << 20;
// Pairs that a session's heaps hold at once; it takes queries in as many rounds as that needs.
constexpr size_t kKeptPairs = 16 << 20;
// Pairs that a scan for all pairs holds at once; it takes as few queries as that needs.
constexpr size_t kScanPairs = 4 << 20;
// Queries in a scan. The caller works on one scan's pairs during the next.
constexpr size_t kScanQueries = 128 << 10;
// By lists, the queries of a scan share the search for the values that are close to theirs.
constexpr size_t kListedScanQueries = 4 * kScanQueries;
// A session first keeps at most this many matches a query, and goes deeper by this factor for
// queries that fill them, so that a huge k costs nothing unless there are that many matches.
constexpr uint32_t kFirstDepth = 128;
constexpr uint32_t kDepthStep = 16;
// Each round of queries reads all the targets, so smaller ones would take too long.
constexpr size_t kSmallestRoundBytes = 2 * kMiB;

// On the GPU a search divides its memory among targets, queries and pairs. With less than it would
// like, it takes targets in windows and queries in bands.
constexpr size_t kLeastGpuSearchBytes = 16 * kMiB;
constexpr size_t kAmpleGpuSearchBytes = 256 * kMiB;

// A kernel that searches pauses after this long, for cancels and for other calls' kernels.
constexpr uint64_t kGpuTurnNanoseconds = 15'000'000;

}  // namespace pgk::search

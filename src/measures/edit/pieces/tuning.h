// Sizes and costs that decide speed and memory, and never a result.
#pragma once

#include "runtime/portable.h"

namespace pgk::edit {

// The probes of a query grow with about the fifth power of its edits.
constexpr int kMostEditsByPieces = 4;

// Texts read to cut the targets, and to choose between pieces and tiles.
constexpr size_t kSampledTargets = 1024;
constexpr size_t kSampledQueries = 64;
// A scan with fewer pairs, in all or for each query, is not worth a sample.
constexpr double kFewestPairs = 5e7;
constexpr double kFewestPairsEach = 2000;

// A query with more is left to the tiles, which score crowds by SIMD.
constexpr size_t kMostCandidates = 4096;
constexpr size_t kMostTaskQueries = 1024;

// Nanoseconds on one core. Those of tiles are their best, so that a doubt goes to them.
constexpr double kKeyCost = 40;  // to put one into the index
constexpr double kProbeCost = 40;
constexpr double kPostingCost = 2;
constexpr double kCandidateCost = 50;
constexpr double kSymbolCost = 2;       // of a probe's pieces, or of a candidate
constexpr double kFilteredCost = 0.02;  // for a pair in tiles whose lengths allow a match,
constexpr double kPassedCost = 1.5;     // and for one whose signatures do too

// Tests raise it, so that small searches go by pieces.
inline double tile_cost_factor = 1;

}  // namespace pgk::edit

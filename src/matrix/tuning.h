// Sizes that decide speed and memory, and never a result.
#pragma once

#include <cstddef>

namespace pgk::matrix {

// Cells scored at once: for each core what its cache holds, up to a limit. The GPU takes any SQL
// matrix in one launch if it may, since each launch ends with part of the card idle.
constexpr size_t kGpuBandCells = 128 << 20;
constexpr size_t kCpuBandCellsPerThread = 256 << 10;
constexpr size_t kBandCells = 8 << 20;
// A band builds the columns' masks anew, which takes as long as a few rows.
constexpr size_t kFewestBandRows = 64;

// The most that one task on the CPU scores.
constexpr size_t kPatchRows = 256;
constexpr size_t kPatchColumns = 512;

}  // namespace pgk::matrix

// How much of the GPU's memory the jobs take.
#pragma once

#include "runtime/range.h"
#include "text/texts_view.h"

namespace pgk::jaro_winkler {

// A search divides its memory among targets, queries and pairs. With less than it would like, it
// takes targets in windows and queries in bands.
constexpr size_t kLeastGpuSearchBytes = 16 * kMiB;
constexpr size_t kAmpleGpuSearchBytes = 256 * kMiB;

// Bit planes are stored in groups of eight; no alphabet needs more than 32.
constexpr size_t kPlaneGroup = 8;
constexpr size_t kMostPlanes = 32;

// An upper bound for records on the GPU, as queries or as targets.
constexpr size_t gpu_texts_bytes(size_t records, size_t field_count, size_t symbols) {
  constexpr size_t kWordOfPlanes = kMostPlanes * sizeof(uint32_t);
  constexpr size_t kQuery = sizeof(Range) + sizeof(double);
  return (records + 1) * (sizeof(DistinctText) + sizeof(Signature) + kQuery) +
         (records * field_count + 2) * (sizeof(Field) + sizeof(Sketch) + kWordOfPlanes + 1) +
         symbols * (sizeof(Symbol) + kWordOfPlanes / 32);
}

}  // namespace pgk::jaro_winkler

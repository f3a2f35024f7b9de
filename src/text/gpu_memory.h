// How much of the GPU's memory the jobs take.
#pragma once

#include "runtime/range.h"
#include "text/texts_view.h"

namespace pgk::jaro_winkler {

// A search divides its memory among columns, rows and pairs. With less than it would like, it
// takes columns in windows and rows in bands.
constexpr size_t kLeastGpuSearchBytes = 16 * kMiB;
constexpr size_t kAmpleGpuSearchBytes = 256 * kMiB;

// Bit planes are stored in groups of eight; no alphabet needs more than 32.
constexpr size_t kPlaneGroup = 8;
constexpr size_t kMostPlanes = 32;

// An upper bound for records on the GPU, as rows or as columns.
constexpr size_t gpu_records_bytes(size_t records, size_t fields, size_t symbols) {
  constexpr size_t kWordOfPlanes = kMostPlanes * sizeof(uint32_t);
  constexpr size_t kRow = sizeof(Range) + sizeof(double);
  return (records + 1) * (sizeof(Record) + sizeof(Signature) + kRow) +
         (records * fields + 2) * (sizeof(Text) + sizeof(Sketch) + kWordOfPlanes + 1) +
         symbols * (sizeof(Symbol) + kWordOfPlanes / 32);
}

}  // namespace pgk::jaro_winkler

// How much of the GPU's memory texts take. Jobs must know that before they upload any, both to be
// admitted and to cut their work into pieces that fit.
#pragma once

#include "text/texts_view.h"

namespace pgk {

// Bit planes are stored in groups of eight; no alphabet needs more than 32.
constexpr size_t kPlaneGroup = 8;
constexpr size_t kMostPlanes = 32;

// An upper bound for DeviceTexts with their DevicePlanes, and 16 bytes a text for the job's use.
constexpr size_t gpu_texts_bytes(size_t texts, size_t field_count, size_t summary_size,
                                 size_t symbols) {
  constexpr size_t kWordOfPlanes = kMostPlanes * sizeof(uint32_t);
  return (texts + 1) * (sizeof(DistinctText) + 16) +
         (texts * field_count + 2) * (sizeof(Field) + summary_size + kWordOfPlanes + 1) +
         symbols * (sizeof(Symbol) + kWordOfPlanes / 32);
}

}  // namespace pgk

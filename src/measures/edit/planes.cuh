// The score of one pair by one thread of the GPU.
#pragma once

#include "measures/edit/column.h"
#include "measures/edit/score.h"
#include "text/gpu_texts.cuh"

namespace pgk::edit {

// As score_texts, for a field of at most 32 * Words symbols that has planes.
template <int Words>
__device__ __forceinline__ double score_by_planes(Formula formula, const TextsView& texts,
                                                  const Planes& planes, size_t field, Symbols other,
                                                  double cutoff) {
  const Symbols own = texts[field];
  const int length = static_cast<int>(own.size());
  return score_texts(formula, own, other, cutoff, [&](int /*most*/) {
    return with_positions<Words>(planes, texts, field, length, [&](const auto& positions_of) {
      return distance_by_columns<uint32_t, Words>(formula.swaps, length, other, positions_of);
    });
  });
}

}  // namespace pgk::edit

// The score of one pair by one thread of the GPU.
#pragma once

#include "measures/trigram/score.h"
#include "text/gpu_texts.cuh"

namespace pgk::trigram {

// It reads no planes.
template <int Words>
__device__ __forceinline__ double score_by_planes(Formula formula, const TextsView& texts,
                                                  const Planes& /*planes*/, size_t field,
                                                  Symbols other, double cutoff) {
  return score(formula, texts[field], other, cutoff);
}

}  // namespace pgk::trigram

// The score of one pair by one thread of the GPU.
#pragma once

#include "measures/jaro_winkler/match.h"
#include "text/gpu_texts.cuh"

namespace pgk::jaro_winkler {

// As score_texts, for a field of at most 32 * Words symbols that has planes.
template <int Words>
__device__ __forceinline__ double score_by_planes(Formula formula, const TextsView& texts,
                                                  const Planes& planes, size_t field, Symbols other,
                                                  double cutoff) {
  return score_texts(formula, texts[field], other, cutoff, [&](const Question& question) {
    return with_positions<Words>(
        planes, texts, field, question.length,
        [&](const auto& positions_of) { return match(question, positions_of); });
  });
}

}  // namespace pgk::jaro_winkler

// The score of one pair by one thread of the GPU.
#pragma once

#include "measures/jaro_winkler/match.h"
#include "text/gpu_texts.cuh"

namespace pgk::jaro_winkler {

// As score_texts, for a field of at most 32 * Words symbols that has planes.
template <int Words>
__device__ __forceinline__ double score_by_planes(Scoring scoring, const TextsView& texts,
                                                  const Planes& planes, size_t field, Symbols other,
                                                  double cutoff) {
  // Enough for one case of one alphabet.
  constexpr int kFewPlanes = 5;
  return score_texts(scoring, texts[field], other, cutoff, [&](const Question& question) {
    if (Words == 1 && planes.depths[field] <= kFewPlanes)
      return match(question, PlaneMasks<1, kFewPlanes>(planes, texts, field, question.length));
    return match(question, PlaneMasks<Words, kPlaneGroup>(planes, texts, field, question.length));
  });
}

}  // namespace pgk::jaro_winkler

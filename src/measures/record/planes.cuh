// Records on the GPU: their rules, their sketches, and the score of a field by one thread.
#pragma once

#include "measures/record/bound.h"
#include "text/gpu_texts.cuh"

namespace pgk::record {

struct DeviceRules {
  DeviceRules(Gpu& gpu, const Rules& rules)
      : fields(gpu.upload(rules.fields)), pieces(gpu.upload(rules.pieces)), view(rules) {
    view.fields = fields;
    view.pieces = pieces;
  }

  DeviceArray<FieldRule> fields;
  DeviceArray<Piece> pieces;
  Rules view;
};

__device__ inline Sketch unpack_sketch(uint4 bits) {
  return {bits.x, bits.y, int32_t(bits.z), uint16_t(bits.w), uint16_t(bits.w >> 16)};
}

// In one instruction.
__device__ inline Sketch load_sketch(const void* sketch) {
  return unpack_sketch(__ldg(static_cast<const uint4*>(sketch)));
}

// std::visit does not run on the GPU.
template <int Words, size_t Number = 0>
__device__ __forceinline__ double score_field(const measures::Formula& formula,
                                              const TextsView& queries, const Planes& planes,
                                              size_t field, Symbols target, double cutoff) {
  if (const auto* const own = std::get_if<Number>(&formula))
    return score_by_planes<Words>(*own, queries, planes, field, target, cutoff);
  if constexpr (Number + 1 < std::variant_size_v<measures::Formula>)
    return score_field<Words, Number + 1>(formula, queries, planes, field, target, cutoff);
  return search::kRejected;
}

}  // namespace pgk::record

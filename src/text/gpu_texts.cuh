// Distinct texts in the GPU's memory, and the positions of their symbols.
#pragma once

#include "runtime/gpu.cuh"
#include "runtime/range.h"
#include "text/distinct_texts.h"
#include "text/gpu_memory.h"

namespace pgk {

// A range of distinct texts. The view keeps their numbers, and must not be asked for others.
class DeviceTexts {
 public:
  DeviceTexts(Gpu& gpu, const DistinctTexts& distinct, Range range);

  static size_t bytes(const DistinctTexts& distinct, Range range);

  Range range;
  TextsView view;

 private:
  DeviceArray<DistinctText> texts_;
  DeviceArray<Field> fields_;
  DeviceArray<Symbol> symbols_;
  DeviceArray<std::byte> summaries_;
};

// Bit i of a text's plane p is bit p of its symbol i. A symbol's positions are where all planes
// agree with it, so a thread needs no table, whatever the alphabet.
struct Planes {
  uint32_t* words;  // for each 32 symbols of each field, `stride` planes
  uint8_t* depths;  // for each field, the planes that are not all zero
  size_t stride;

  __device__ uint32_t* of(const TextsView& texts, size_t field) const {
    return words + (texts.fields[field].offset / 32 + field) * stride;
  }
};

// The planes of texts up to kMaxBitParallel symbols.
class DevicePlanes {
 public:
  DevicePlanes(Gpu& gpu, const DistinctTexts& distinct, const DeviceTexts& texts,
               size_t alphabet_size);

  // At most, with 16 bytes a text for the job's own use.
  static size_t bytes_with_texts(const DistinctTexts& distinct, Range range);

  Planes view;

 private:
  DeviceArray<uint32_t> words_;
  DeviceArray<uint8_t> depths_;
};

// Queries are grouped by the words that their longest field takes, with a kernel for each group.
// Calls use(words as a constant, lengths) for each.
template <class Use>
void for_word_counts(const Use& use) {
  use(std::integral_constant<int, 1>(), Range{0, 33});
  use(std::integral_constant<int, 2>(), Range{33, 65});
  use(std::integral_constant<int, 4>(), Range{65, 129});
  use(std::integral_constant<int, 8>(), Range{129, kMaxBitParallel + 1});
}
constexpr Range kLongQueries{kMaxBitParallel + 1, kNone};

// A text's positions by symbol. The first Held planes stay in registers; frequent symbols have
// low numbers, so most texts have no others.
template <int Words, int Held>
class PlaneMasks {
 public:
  using Set = Positions<uint32_t, Words>;

  __device__ PlaneMasks(const Planes& planes, const TextsView& texts, size_t field, int length)
      : words_(planes.of(texts, field)),
        stride_(planes.stride),
        depth_(planes.depths[field]),
        valid_(Set::below(length)) {
    for (int word = 0; word < Words; ++word) {
      alignas(16) uint32_t group[kPlaneGroup] = {};
      if (valid_.words[word] != 0) {
        for (int i = 0; i < 2; ++i) {
          reinterpret_cast<uint4*>(group)[i] =
              reinterpret_cast<const uint4*>(words_ + word * stride_)[i];
        }
      }
      for (int plane = 0; plane < Held; ++plane) held_[plane][word] = group[plane];
    }
  }

  __device__ Set operator()(Symbol symbol) const {
    const auto spread = [&](int plane) { return uint32_t(int32_t(symbol << (31 - plane)) >> 31); };
    Set same = valid_;
#pragma unroll
    for (int plane = 0; plane < Held; ++plane) {
      for (int word = 0; word < Words; ++word)
        same.words[word] &= ~(held_[plane][word] ^ spread(plane));
    }
    if constexpr (Held == kPlaneGroup) {
#pragma unroll 1
      for (int plane = Held; plane < depth_; ++plane) {
        for (int word = 0; word < Words; ++word) {
          if (valid_.words[word] != 0)
            same.words[word] &= ~(words_[word * stride_ + plane] ^ spread(plane));
        }
      }
    }
    return symbol >> (Held == kPlaneGroup ? depth_ : Held) == 0 ? same : Set{};
  }

 private:
  const uint32_t* words_;
  uint32_t stride_;
  int depth_;
  Set valid_;
  uint32_t held_[Held][Words];
};

// Returns use(masks), with the fewest planes held that will do for the field.
template <int Words, class Use>
__device__ __forceinline__ auto with_positions(const Planes& planes, const TextsView& texts,
                                               size_t field, int length, const Use& use) {
  // Enough for one case of one alphabet.
  constexpr int kFewPlanes = 5;
  if constexpr (Words == 1) {
    if (planes.depths[field] <= kFewPlanes)
      return use(PlaneMasks<1, kFewPlanes>(planes, texts, field, length));
  }
  return use(PlaneMasks<Words, kPlaneGroup>(planes, texts, field, length));
}

}  // namespace pgk

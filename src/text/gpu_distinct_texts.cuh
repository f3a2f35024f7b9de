// Finds the distinct texts among entries, sorts them and encodes them, on the GPU.
#pragma once

#include "runtime/gpu.cuh"
#include "text/distinct_texts.h"

namespace pgk {

// The same as DistinctTexts makes when it arranges and has no spellers, but for the order of texts
// whose keys are equal.
class DeviceDistinctTexts {
 public:
  // The side's fields must not overlap, and none may be longer than kMaxLength.
  DeviceDistinctTexts(Gpu& gpu, const Side& side, Encoding encoding, std::span<const Entry> entries,
                      const Alphabet& alphabet);

  // The most that it takes while it is made.
  static size_t bytes(const Side& side, size_t entries, const Alphabet& alphabet);

  size_t size() const { return texts_.size(); }
  TextsView view() const {
    return {texts_.data(), fields_.data(), symbols_.data(), nullptr, field_count_};
  }
  DistinctTexts download() const;

 private:
  void find_firsts(const EntryKeys& keys);
  void sort(const EntryKeys& keys, Encoding encoding);
  void encode(const EntryKeys& keys, Encoding encoding, const Alphabet& alphabet);

  Gpu& gpu_;
  const std::span<const Entry> entries_;
  const size_t field_count_;
  DeviceArray<uint32_t> firsts_;
  DeviceArray<uint32_t> nexts_;
  DeviceArray<DistinctText> sorted_;
  std::span<DistinctText> texts_;  // the start of those
  DeviceArray<Field> fields_;
  DeviceArray<Symbol> symbols_;
};

template <class T>
Buffer<T> download_all(Gpu& gpu, std::span<T> array) {
  Buffer<T> copy(gpu.context.memory, array.size());
  gpu.download<T>(array.data(), copy);
  return copy;
}

}  // namespace pgk

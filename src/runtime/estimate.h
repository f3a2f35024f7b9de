// What a job would take, from which its device, its memory and its batches are chosen.
#pragma once

#include <algorithm>

#include "runtime/portable.h"

namespace pgk {

// Bytes of working memory. Given less than `most`, a job works in more pieces.
struct Need {
  size_t least = 0;
  size_t most = 0;

  void serialize(auto&& visit) { visit(least, most); }
};

struct Estimate {
  double cpu_seconds = 0;       // on one core
  double gpu_seconds = 0;       // on the GPU and the bus
  double gpu_host_seconds = 0;  // on one core, to feed the GPU
  Need memory;
  Need gpu_memory;
  size_t result_bytes = 0;  // at most; sizes the batches

  void serialize(auto&& visit) {
    visit(cpu_seconds, gpu_seconds, gpu_host_seconds, memory, gpu_memory, result_bytes);
  }
};

// What any GPU job costs, and the rate of staged copies either way.
constexpr double kGpuCallSeconds = 150e-6;
constexpr double kBusBytesPerSecond = 20e9;
constexpr double kCopyBytesPerSecond = 6e9;  // one core

// Rows are read far more slowly than written, so small batches let both sides work at once.
constexpr size_t kRowResultBytes = kMiB;

inline size_t row_result_bytes(double rows, size_t row_bytes) {
  return static_cast<size_t>(
      std::min<double>(rows * static_cast<double>(row_bytes), kRowResultBytes));
}

// A quarter of the result, so that writing and reading overlap.
inline size_t slot_bytes(const Estimate& estimate, size_t at_most) {
  const size_t whole = std::min(estimate.result_bytes, 256 * kKiB);
  return round_up(std::clamp<size_t>(std::max(whole, estimate.result_bytes / 4), 1, at_most), 64);
}

}  // namespace pgk

// binom_array: C(n[i], k[i]) for each i, as int64_t.
#pragma once

#include "runtime/job.h"

namespace pgk::binom {

struct Job {
  std::span<const int64_t> n;
  std::span<const int64_t> k;  // one for each n, or one for all

  void serialize(auto&& visit) { visit(n, k); }
  void validate() const;
  Estimate estimate() const;
  void run(Context& context, Sink& sink) const;
  void run(Gpu& gpu, Sink& sink) const;

  // 0 if one k serves all.
  size_t k_stride() const { return k.size() == 1 ? 0 : 1; }
  // Throws the error for an element whose n is negative or whose result overflows.
  [[noreturn]] void refuse(size_t index) const;
};

// Elements that the GPU takes at once.
constexpr size_t kGpuPiece = kMiB;

}  // namespace pgk::binom

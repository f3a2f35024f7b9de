// What a measure writes for the GPU: a matcher, which is copied to the kernel, with
//
//   using Filter = ...     SignatureFilter<Matcher>, or another as search/gpu/filter.cuh describes
//   static constexpr bool kReadsPlanes      if not, one kernel serves queries of all lengths
//   template <int Words> __device__ double score(queries, planes, query, targets, target, cutoff)
//
// The score is that of one pair whose query has fields of at most 32 * Words symbols, or kRejected
// if it is surely below the cutoff.
#pragma once

#include "search/gpu/kernel.cuh"
#include "search/gpu/signature_filter.cuh"

namespace pgk::search {

// The matcher of a measure whose namespace has score_by_planes(bound.formula, ...).
template <class Bound, bool ReadsPlanes = true>
struct PlanesMatcher {
  using Filter = SignatureFilter<PlanesMatcher>;
  static constexpr bool kReadsPlanes = ReadsPlanes;

  template <int Words>
  __device__ __forceinline__ double score(const TextsView& queries, const Planes& planes,
                                          size_t query, const TextsView& targets, size_t target,
                                          double cutoff) const {
    return score_by_planes<Words>(bound.formula, queries, planes, query, targets[target], cutoff);
  }

  Bound bound;
};

// `arrays` keeps alive whatever the matcher points to in the GPU's memory.
template <class Matcher, class... Arrays>
std::unique_ptr<Scanner> make_gpu_scanner(Gpu& gpu, const TiledTargets& targets,
                                          const Matcher& matcher, const Arrays&... arrays) {
  return launching_scanner(
      gpu, targets, [&gpu, matcher, arrays...](int words, const ScanArguments& arguments) {
        for_word_counts([&](auto count, Range /*lengths*/) {
          if (count() != words) return;
          constexpr int kWords = Matcher::kReadsPlanes ? count() : 1;
          gpu.launch<kScanBlockThreads>(scan_tasks<kWords, Matcher>, arguments.tasks.size() * kWarp,
                                        arguments, matcher);
        });
      });
}

}  // namespace pgk::search

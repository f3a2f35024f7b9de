// Trigram similarity as the search sees it. Its texts are in words: see spelling.h.
#pragma once

#include <cmath>

#include "measures/trigram/spelling.h"
#include "runtime/job.h"
#include "search/scan.h"

namespace pgk::trigram {

struct Measure final : search::Measure {
  void serialize(auto&& /*visit*/) {}
  void validate() const override {}
  search::Traits traits() const override { return {}; }
  Speller speller(size_t /*field*/) const override { return spell; }

  search::Costs costs(const search::Workload& workload) const override {
    // A query's cutoff rises to its kth best score. Little but the matches passes the filter, until
    // long texts fill their signatures.
    const double cutoff = std::max(workload.cutoff, 0.07 * std::log10(workload.targets_per_match));
    const double size = workload.text_size;
    return {0.05e-9 * std::max(size, 1.0), 25e-9 * size,
            share_reaching(cutoff) * std::max(size * size * size, 1.0)};
  }

  // Most pairs of names share no trigram. One in 400 reaches 0.3, and one in 12,000 reaches 0.5.
  double share_reaching(double cutoff) const override { return std::pow(10, -8.3 * cutoff); }

  std::unique_ptr<search::CpuMatcher> cpu_matcher(
      Context& context, const search::TiledTargets& targets) const override;
  std::unique_ptr<search::Scanner> gpu_scanner(Gpu& gpu, const search::TiledTargets& targets) const;
};

}  // namespace pgk::trigram

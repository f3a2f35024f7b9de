// Jaro-Winkler as the search sees it.
#pragma once

#include "measures/jaro_winkler/score.h"
#include "runtime/job.h"
#include "search/scan.h"

namespace pgk::jaro_winkler {

struct Measure final : search::Measure {
  explicit Measure(Scoring scoring = {}) : scoring(scoring) {}

  void serialize(auto&& visit) { visit(scoring); }
  void validate() const override { scoring.validate(); }
  search::Traits traits() const override { return {}; }

  search::Costs costs(const search::Workload& workload) const override {
    // A query's cutoff rises to its kth best score, which grows with the number of targets. The
    // filter passes ten times more pairs for each 0.05 that the cutoff is lower, and more of longer
    // texts.
    const double cutoff =
        std::max(workload.cutoff, 0.6 + 0.04 * std::log10(workload.targets_per_match));
    const double size = workload.text_size;
    return {0.03e-9, 30e-9 * size, std::pow(10, (0.75 - cutoff) * 20) * size * size};
  }

  // Two names mostly score about 0.45. Higher scores get rarer ever faster: one pair in ten reaches
  // 0.6, and one in ten thousand 0.9.
  double share_reaching(double cutoff) const override {
    return std::pow(10, -20 * std::pow(std::max(cutoff - 0.42, 0.0), 2));
  }

  std::unique_ptr<search::CpuMatcher> cpu_matcher(
      Context& context, const search::TiledTargets& targets) const override;
  std::unique_ptr<search::Scanner> gpu_scanner(Gpu& gpu, const search::TiledTargets& targets) const;

  Scoring scoring;
};

}  // namespace pgk::jaro_winkler

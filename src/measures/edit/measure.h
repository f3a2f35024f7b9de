// Levenshtein's distance, or the similarity made of it, as the search sees it.
#pragma once

#include <cmath>

#include "measures/edit/score.h"
#include "runtime/job.h"
#include "search/scan.h"

namespace pgk::edit {

struct Measure final : search::Measure {
  explicit Measure(Scoring scoring = {}) : scoring(scoring) {}

  void serialize(auto&& visit) { visit(scoring); }
  void validate() const override {}
  search::Traits traits() const override {
    if (scoring.is_similarity) return {};
    return {.lowest_score = -static_cast<double>(kMaxLength), .highest_score = 0};
  }

  search::Costs costs(const search::Workload& workload) const override {
    // A query's cutoff rises to its kth best score. The filter passes twelve times more pairs for
    // each edit, and SIMD scores crowded tiles at a tenth of the price.
    const double edits = std::min(edits_in_a_name(workload.cutoff),
                                  9 - 0.8 * std::log10(workload.targets_per_match));
    const double size = workload.text_size;
    return {0.03e-9, 25e-9 * size * std::ceil(size / 3), std::min(2e-6 * std::pow(12, edits), 0.1)};
  }

  // Two names are mostly twelve edits apart, and one pair in 50,000 is within two.
  double share_reaching(double cutoff) const override {
    return std::pow(10, 0.47 * std::min(edits_in_a_name(cutoff) - 12, 0.0));
  }

  std::unique_ptr<search::CpuMatcher> cpu_matcher(
      Context& context, const search::TiledTargets& targets) const override;
  std::unique_ptr<search::Scanner> gpu_scanner(Gpu& gpu, const search::TiledTargets& targets) const;

  Scoring scoring;

 private:
  double edits_in_a_name(double cutoff) const {
    return scoring.is_similarity ? 14 * (1 - cutoff) : -cutoff;
  }
};

}  // namespace pgk::edit

// Records of several fields: the weighted mean of their Jaro-Winkler scores. A NULL field scores 0.
#pragma once

#include "measures/record/rules.h"
#include "runtime/job.h"
#include "search/scan.h"

namespace pgk::record {

struct Measure final : search::Measure {
  Measure() = default;
  Measure(jaro_winkler::Scoring scoring, std::span<const double> weights)
      : scoring(scoring), weights(weights) {}

  void serialize(auto&& visit) { visit(scoring, weights); }
  void validate() const override;
  search::Traits traits() const override;
  search::Costs costs(const search::Workload& workload) const override;
  double share_reaching(double cutoff) const override;
  std::unique_ptr<search::CpuMatcher> cpu_matcher(
      Context& context, const search::PreparedTargets& targets) const override;
  std::unique_ptr<search::Scanner> gpu_scanner(Gpu& gpu,
                                               const search::PreparedTargets& targets) const;

  // They point into `storage`.
  Rules rules(std::vector<Weight>& storage) const;

  jaro_winkler::Scoring scoring;
  std::span<const double> weights;  // one for each field
};

}  // namespace pgk::record

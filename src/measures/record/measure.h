// Records of several fields, each with its own measure, as the search sees them.
#pragma once

#include "measures/record/bound.h"
#include "runtime/job.h"
#include "search/scan.h"

namespace pgk::record {

struct Measure final : search::Measure {
  explicit Measure(Rules rules = {}) : rules(rules) {}

  void serialize(auto&& visit) { visit(rules); }
  void validate() const override { rules.validate(); }
  search::Traits traits() const override;
  Spelling spelling(size_t field) const override;
  search::Costs costs(const search::Workload& workload) const override;
  double share_reaching(double cutoff) const override;
  std::unique_ptr<search::Scanner> cpu_scanner(Context& context,
                                               const search::TiledTargets& targets) const override;
  std::unique_ptr<search::CpuMatcher> cpu_matcher(
      Context& context, const search::TiledTargets& targets) const override;
  std::unique_ptr<search::Scanner> gpu_scanner(Gpu& gpu, const search::TiledTargets& targets) const;

  // Of the fields that are filtered on, in the order in which that is likely to end soonest: a
  // filter stops once all its pairs have lost too much. The first field stays first, since
  // neighbours are sorted by it and so lose alike.
  std::vector<FieldBound> bounds(const DistinctTexts& targets) const;

  Rules rules;
};

}  // namespace pgk::record

// The cosine of two sets of weighted trigrams, as the search sees it. It has a model, and so is no
// Formula: it can be neither a record's field nor in an index.
#pragma once

#include "measures/tfidf/weights.h"
#include "search/scan.h"

namespace pgk::tfidf {

struct Measure final : search::Measure {
  explicit Measure(Weights weights = {}) : weights(weights) {}

  void serialize(auto&& visit) { visit(weights); }
  void validate() const override { weights.validate(); }
  search::Traits traits() const override { return {.usual_cutoff = 0.6}; }
  Spelling spelling(size_t /*field*/) const override { return {Form::kFolded, spell}; }

  search::Costs costs(const search::Workload& workload) const override;
  double share_reaching(double cutoff) const override;
  size_t scanner_bytes(const Side& targets) const override;

  std::unique_ptr<search::Scanner> cpu_scanner(Context& context,
                                               const search::TiledTargets& targets) const override;
  // None, since it goes by lists and not by tiles.
  std::unique_ptr<search::CpuMatcher> cpu_matcher(
      Context& context, const search::TiledTargets& targets) const override;
  std::unique_ptr<search::Scanner> gpu_scanner(Gpu& gpu, const search::TiledTargets& targets) const;

  Weights weights;
};

}  // namespace pgk::tfidf

// Levenshtein's distance or OSA, or the similarity made of either, as measures/text_measure.h
// describes a measure.
#pragma once

#include <cmath>

#include "measures/text_measure.h"
#ifdef __CUDACC__
#include "measures/edit/planes.cuh"
#else
#include "measures/edit/scorer.h"
#endif

namespace pgk::edit {

class Scorer;

struct Measure final : measures::TextMeasure {
  using Formula = edit::Formula;
  using Scorer = edit::Scorer;

  explicit Measure(Formula formula = {}) : formula(formula) {}

  void serialize(auto&& visit) { visit(formula); }
  void validate() const override { formula.validate(); }
  search::Traits traits() const override {
    if (formula.is_similarity) return {};
    return {
        .lowest_score = -static_cast<double>(kMaxLength), .highest_score = 0, .usual_cutoff = -2};
  }

  // See score.h.
  double bound(int size, int other_size, int shared, int /*prefix*/) const {
    const int longer = std::max(size, other_size);
    return formula.score(longer - shared, longer);
  }
  measures::Gap gap() const override {
    return {formula.is_similarity ? measures::Gap::kOfLonger : measures::Gap::kUnknown};
  }
  bool favours_prefix() const override { return true; }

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

  std::unique_ptr<search::Scanner> cpu_scanner(Context& context,
                                               const search::TiledTargets& targets) const override;
  std::unique_ptr<search::CpuMatcher> cpu_matcher(
      Context& context, const search::TiledTargets& targets) const override;
  std::unique_ptr<search::Scanner> gpu_scanner(Gpu& gpu, const search::TiledTargets& targets) const;

  Formula formula;

 private:
  double edits_in_a_name(double cutoff) const {
    return formula.is_similarity ? 14 * (1 - cutoff) : -cutoff;
  }
};

}  // namespace pgk::edit

// Jaro-Winkler, as measures/text_measure.h describes a measure.
#pragma once

#include "measures/text_measure.h"
#ifdef __CUDACC__
#include "measures/jaro_winkler/planes.cuh"
#else
#include "measures/jaro_winkler/pattern.h"
#endif

namespace pgk::jaro_winkler {

class Scorer;

struct Measure final : measures::TextMeasure {
  using Formula = jaro_winkler::Formula;
  using Scorer = jaro_winkler::Scorer;
  static_assert(kMaxPrefix <= kLongestPrefix);

  explicit Measure(Formula formula = {}) : formula(formula) {}

  void serialize(auto&& visit) { visit(formula); }
  void validate() const override { formula.validate(); }
  search::Traits traits() const override { return {}; }

  // The score with nothing out of order. Rounding in the bonus can lift a lower Jaro score past a
  // higher one by a few bits, and the slack is far more than that.
  double bound(int size, int other_size, int shared, int prefix) const {
    constexpr double kSlack = 1e-12;
    return score(formula, size, other_size, {shared, 0}, std::min(prefix, shared)) + kSlack;
  }
  // See bound.h.
  measures::Gap gap() const override {
    return {measures::Gap::kOfBoth, 1 - kMaxPrefix * formula.prefix_weight};
  }
  bool favours_prefix() const override { return formula.prefix_weight > 0; }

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

  Formula formula;
};

}  // namespace pgk::jaro_winkler

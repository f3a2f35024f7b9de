// Trigram similarity, as measures/text_measure.h describes a measure.
#pragma once

#include <cmath>

#include "measures/text_measure.h"
#include "measures/trigram/spelling.h"
#ifdef __CUDACC__
#include "measures/trigram/planes.cuh"
#else
#include "measures/trigram/scorer.h"
#endif

namespace pgk::trigram {

class Scorer;

struct Measure final : measures::TextMeasure {
  using Formula = trigram::Formula;
  using Scorer = trigram::Scorer;

  explicit Measure(Formula formula = {}) : formula(formula) {}

  void serialize(auto&& visit) { visit(formula); }
  void validate() const override { formula.validate(); }
  search::Traits traits() const override {
    return {.usual_cutoff = formula.counts_both() ? 0.4 : 0.6,
            .is_symmetric = formula.counts_both()};
  }
  Spelling spelling(size_t /*field*/) const override {
    return formula.is_marked ? Spelling{Form::kAsGiven, spell_marked}
                             : Spelling{Form::kWords, spell};
  }

  double bound(int size, int other_size, int shared, int /*prefix*/) const {
    return formula.score(size, other_size, shared);
  }
  // The two texts together have no fewer trigrams than the longer.
  measures::Gap gap() const override { return {measures::Gap::kOfLonger}; }
  bool may_be_field() const override { return formula.counts_both(); }

  search::Costs costs(const search::Workload& workload) const override {
    // A query's cutoff rises to its kth best score. Little but the matches passes the filter, until
    // long texts fill their signatures.
    const double cutoff = std::max(workload.cutoff, 0.07 * std::log10(workload.targets_per_match));
    const double size = workload.text_size;
    return {0.05e-9 * std::max(size, 1.0), 25e-9 * size,
            share_reaching(cutoff) * std::max(size * size * size, 1.0)};
  }

  // Most pairs of names share no trigram. One in 400 reaches 0.3, and one in 12,000 reaches 0.5.
  double share_reaching(double cutoff) const override {
    return std::pow(10, (formula.counts_both() ? -8.3 : -6) * cutoff);
  }

  std::unique_ptr<search::CpuMatcher> cpu_matcher(
      Context& context, const search::TiledTargets& targets) const override;
  std::unique_ptr<search::Scanner> gpu_scanner(Gpu& gpu, const search::TiledTargets& targets) const;

  Formula formula;
};

}  // namespace pgk::trigram

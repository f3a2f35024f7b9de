#include "measures/tfidf/measure.h"

#include <cmath>

#include "measures/tfidf/cpu.h"
#include "search/cpu/task.h"

namespace pgk::tfidf {

search::Costs Measure::costs(const search::Workload& workload) const {
  // A query's cutoff rises to its kth best score, which is lower for longer texts. The lists that
  // it reads grow in number and in length with the texts.
  const double size = workload.text_size;
  const double cutoff =
      std::max(workload.cutoff, 0.1 * std::log10(workload.targets_per_match) / std::max(size, 1.0));
  return {0.3e-9 * size * size * std::pow(10, -1.5 * cutoff), 25e-9 * size, share_reaching(cutoff)};
}

// Most pairs of names share no trigram. One in 300 reaches 0.3, and one in 15,000 reaches 0.5.
double Measure::share_reaching(double cutoff) const { return std::pow(10, -8.3 * cutoff); }

size_t Measure::scanner_bytes(const Side& targets) const { return Lists::bytes(weights, targets); }

std::unique_ptr<search::Scanner> Measure::cpu_scanner(Context& context,
                                                      const search::TiledTargets& targets) const {
  return std::make_unique<CpuScanner>(context, weights, targets);
}

std::unique_ptr<search::CpuMatcher> Measure::cpu_matcher(
    Context& /*context*/, const search::TiledTargets& /*targets*/) const {
  return nullptr;
}

}  // namespace pgk::tfidf

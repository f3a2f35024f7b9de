#include "measures/record/measure.h"

#include <cfloat>
#include <numeric>

#include "measures/jaro_winkler/measure.h"

namespace pgk::record {
namespace {

Sketch make_sketch(const TextsView& texts, size_t field, const search::Signature& signature) {
  if (texts.is_null(field)) return {};
  // Two empty texts score 1, as if each had the same single character.
  const Symbols symbols = texts[field];
  if (symbols.empty()) return {1, 0, Sketch::kOne, 0, 0};
  const uint32_t low = signature.words[0];
  const uint32_t high = signature.words[1];
  return {low, high, static_cast<int32_t>(ceil_div(Sketch::kOne, symbols.size())),
          static_cast<uint16_t>(symbols.size() - count_ones(low) - count_ones(high)),
          static_cast<uint16_t>(symbols[0])};
}

double sum_of(std::span<const double> weights) {
  return std::accumulate(weights.begin(), weights.end(), 0.0);
}

}  // namespace

void Measure::validate() const {
  scoring.validate();
  require(!weights.empty() && std::isfinite(sum_of(weights)) &&
              std::ranges::all_of(weights, [](double weight) { return weight > 0; }),
          "bad weights");
}

search::Traits Measure::traits() const {
  return {.field_count = static_cast<uint32_t>(weights.size()),
          .scores_nulls = true,
          .signature_bits = Sketch::kBits,
          .summary_size = sizeof(Sketch),
          .summarize = [](const TextsView& texts, size_t field, const search::Signature& signature,
                          void* summary) {
            *static_cast<Sketch*>(summary) = make_sketch(texts, field, signature);
          }};
}

search::Costs Measure::costs(const search::Workload& workload) const {
  search::Costs costs = jaro_winkler::Measure(scoring).costs(workload);
  costs.filtering = 1e-9;
  return costs;
}

double Measure::share_reaching(double cutoff) const {
  return std::pow(jaro_winkler::Measure(scoring).share_reaching(cutoff), std::sqrt(weights.size()));
}

Rules Measure::rules(std::vector<Weight>& storage) const {
  const double total = sum_of(weights);
  const double left_by_bonus = 1 - jaro_winkler::kMaxPrefix * scoring.prefix_weight;
  for (const double value : weights) {
    const double share = value / total;
    storage.push_back({value, share, static_cast<int32_t>(share * Weight::kWhole),
                       static_cast<int32_t>(share * left_by_bonus * Weight::kWhole)});
  }
  // Products with tiny weights round by an absolute amount, and not a relative one.
  return {scoring, storage, total, static_cast<double>(weights.size()) * (1e-12 + DBL_MIN / total)};
}

}  // namespace pgk::record

// What a record measure expects of unrelated records, from what its fields' measures expect.
#include <array>
#include <numeric>

#include "measures/record/measure.h"

namespace pgk::record {
namespace {

// A field's score is taken to be one of so many steps, and a record's one of these.
constexpr size_t kFieldSteps = 16;
constexpr size_t kRecordSteps = 2 * kFieldSteps;

// Of the pairs of one field. A field that must be equal is mostly a code or a category, and this is
// PostgreSQL's own guess for an equality.
constexpr double kEqualByChance = 0.005;
constexpr double kUsuallyMissing = 0.05;

// The filter lets through about the pairs that come this near to the cutoff.
constexpr double kFilterSlack = 0.15;
constexpr double kSecondsToFilterField = 0.3e-9;

// Calls use(gain, share of the pairs) for each that the field may have.
template <class Use>
void for_gains(const Rules& rules, const FieldRule& field, const Use& use) {
  const search::Traits traits = measures::traits_of(field.formula);
  const double floor = rules.pieces[field.pieces.begin].from;
  const auto reaching = [&](double score) {
    if (floor == traits.highest_score) return kEqualByChance;
    return measures::with_measure(field.formula, [&](const search::Measure& measure) {
      return measure.share_reaching(std::max(score, floor));
    });
  };
  // A distance has a step for each of its first values.
  const double step = std::min((traits.highest_score - traits.lowest_score) / kFieldSteps, 1.0);
  double higher = 0;
  for (size_t steps = 0; steps < kFieldSteps; ++steps) {
    const double score = traits.highest_score - static_cast<double>(steps) * step;
    const double share = reaching(score - step / 2);
    use(rules.gain(field, std::max(score, floor)), (1 - kUsuallyMissing) * (share - higher));
    higher = share;
  }
  use(field.lowest, (1 - kUsuallyMissing) * (1 - higher));
  use(field.if_null, kUsuallyMissing);
}

}  // namespace

// As if the fields were independent.
double Measure::share_reaching(double cutoff) const {
  using Shares = std::array<double, kRecordSteps + 2>;
  const double range = std::max(rules.highest - rules.lowest, DBL_TRUE_MIN);
  Shares sums{1};  // of the pairs, by the score of their fields so far
  for (const FieldRule& field : rules.fields) {
    Shares next{};
    for_gains(rules, field, [&](double gain, double share) {
      // Split between the two nearest steps, so that no field is too light to count.
      const double steps = (gain - std::min(field.lowest, field.if_null)) / range * kRecordSteps;
      const auto whole = static_cast<size_t>(steps);
      const double rest = steps - static_cast<double>(whole);
      for (size_t sum = 0; sum + whole <= kRecordSteps; ++sum) {
        next[sum + whole] += sums[sum] * share * (1 - rest);
        next[sum + whole + 1] += sums[sum] * share * rest;
      }
    });
    sums = next;
  }
  const double part = std::clamp((cutoff * rules.divisor - rules.lowest) / range, 0.0, 1.0);
  const auto least = static_cast<size_t>(std::round(part * kRecordSteps));
  return std::min(std::accumulate(sums.begin() + least, sums.end(), 0.0), 1.0);
}

search::Costs Measure::costs(const search::Workload& workload) const {
  search::Workload of_a_field = workload;
  of_a_field.text_size /= static_cast<double>(rules.fields.size());
  double scoring = 0;
  for (const FieldRule& field : rules.fields) {
    scoring += measures::with_measure(field.formula, [&](const search::Measure& measure) {
      return measure.costs(of_a_field).scoring;
    });
  }
  const auto filtered = static_cast<double>(std::min(rules.fields.size(), search::kFilteredFields));
  // A query's cutoff rises to its kth best score, much as it does for a single text.
  const double range = (rules.highest - rules.lowest) / rules.divisor;
  search::Workload of_a_text = workload;
  of_a_text.cutoff = range > 0 ? (workload.cutoff - rules.lowest / rules.divisor) / range : 0;
  const double passed = std::min(share_reaching(workload.cutoff - kFilterSlack * range),
                                 jaro_winkler::Measure().costs(of_a_text).passed);
  return {filtered * kSecondsToFilterField, scoring, passed};
}

}  // namespace pgk::record

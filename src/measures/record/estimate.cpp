// What a record measure expects of unrelated records, from what its fields' measures expect.
#include <array>
#include <numeric>

#include "measures/edit/measure.h"
#include "measures/jaro_winkler/measure.h"
#include "measures/record/measure.h"
#include "measures/trigram/measure.h"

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

template <class Use>
auto with_measure_of(const Rules& rules, const FieldRule& field, const Use& use) {
  if (field.is_jaro()) return use(jaro_winkler::Measure(rules.scoring_of(field.kind)));
  if (field.kind == Kind::kTrigram) return use(trigram::Measure());
  return use(edit::Measure({.is_similarity = true}));
}

// Calls use(score, share of the pairs) for each score that the field may count as.
template <class Use>
void for_scores(const Rules& rules, const FieldRule& field, const Use& use) {
  const auto reaching = [&](double score) {
    if (field.floor == 1) return kEqualByChance;
    return with_measure_of(rules, field, [&](const search::Measure& measure) {
      return measure.share_reaching(std::max(score, field.floor));
    });
  };
  double higher = 0;
  for (size_t step = kFieldSteps; step > 0; --step) {
    const double score = static_cast<double>(step) / kFieldSteps;
    const double share = reaching(score - 0.5 / kFieldSteps);
    use(score, (1 - kUsuallyMissing) * (share - higher));
    higher = share;
  }
  use(0, (1 - kUsuallyMissing) * (1 - higher));
  use(rules.missing, kUsuallyMissing);
}

}  // namespace

// As if the fields were independent.
double Measure::share_reaching(double cutoff) const {
  using Shares = std::array<double, kRecordSteps + 2>;
  Shares sums{1};  // of the pairs, by the score of their fields so far
  for (const FieldRule& field : rules.fields) {
    Shares next{};
    for_scores(rules, field, [&](double score, double share) {
      // Split between the two nearest steps, so that no field is too light to count.
      const double steps = field.weight / rules.total_weight * score * kRecordSteps;
      const auto whole = static_cast<size_t>(steps);
      const double rest = steps - static_cast<double>(whole);
      for (size_t sum = 0; sum + whole <= kRecordSteps; ++sum) {
        next[sum + whole] += sums[sum] * share * (1 - rest);
        next[sum + whole + 1] += sums[sum] * share * rest;
      }
    });
    sums = next;
  }
  const auto least = static_cast<size_t>(std::round(std::clamp(cutoff, 0.0, 1.0) * kRecordSteps));
  return std::min(std::accumulate(sums.begin() + least, sums.end(), 0.0), 1.0);
}

search::Costs Measure::costs(const search::Workload& workload) const {
  search::Workload of_a_field = workload;
  of_a_field.text_size /= static_cast<double>(rules.fields.size());
  double scoring = 0;
  for (const FieldRule& field : rules.fields) {
    scoring += with_measure_of(rules, field, [&](const search::Measure& measure) {
      return measure.costs(of_a_field).scoring;
    });
  }
  const auto filtered = static_cast<double>(std::min(rules.fields.size(), search::kFilteredFields));
  // A query's cutoff rises to its kth best score, much as it does for a single text.
  const double passed = std::min(share_reaching(workload.cutoff - kFilterSlack),
                                 jaro_winkler::Measure(rules.scoring).costs(workload).passed);
  return {filtered * kSecondsToFilterField, scoring, passed};
}

}  // namespace pgk::record

#include "postgres/scores/bound.h"

#include "postgres/scores/expression.h"

namespace pgk::postgres {
namespace {

constexpr int64_t kRoughSteps = 1024;
// An expression that reads its score twice may need small ranges to rule any out.
constexpr int kMostTrials = 1000;

// The first number of a range that may_hold(low, high) cannot rule out.
template <class MayHold>
std::optional<int64_t> first_possible(int64_t low, int64_t high, int& trials,
                                      const MayHold& may_hold) {
  if (--trials < 0) return low;
  if (!may_hold(low, high)) return std::nullopt;
  if (low == high) return low;
  const int64_t middle = std::midpoint(low, high);
  const std::optional<int64_t> lower = first_possible(low, middle, trials, may_hold);
  return lower ? lower : first_possible(middle + 1, high, trials, may_hold);
}

}  // namespace

double KeyOrder::best_of(const Possible& values) const {
  if (values.may_fail) return INFINITY;
  const double if_null = values.may_be_null ? closeness_of_null() : -INFINITY;
  return values.has_values()
             ? std::max(if_null, closeness_of(is_ascending ? values.low : values.high))
             : if_null;
}

Possible Bound::evaluate(int step, const Possible& scores) {
  if (step == kNoStep) return Possible::exactly(1);
  if (sum_ == nullptr) {
    program_.set_scores(plan_.term, scores);
  } else {
    program_.assume(plan_.sum, scores.has_values() ? sum_->values_up_to(scores.high) : scores);
  }
  return program_.evaluate(step);
}

std::optional<double> Bound::least_score(const search::Traits& traits, Precision precision) {
  const auto find = [&](int64_t low, int64_t high, const auto& start_of, const auto& end_of) {
    int trials = kMostTrials;
    const std::optional<int64_t> found =
        first_possible(low, high, trials, [&](int64_t first, int64_t last) {
          return evaluate(plan_.condition, {start_of(first), end_of(last)}).may_hold();
        });
    return found ? std::optional(start_of(*found)) : std::nullopt;
  };
  const double lowest = traits.lowest_score;
  const double highest = traits.highest_score;
  if (counts_edits(traits)) {
    const auto edits = [](int64_t number) { return static_cast<double>(number); };
    return find(-int64_t{kMaxLength}, 0, edits, edits);
  }
  if (precision == kExact)
    return find(ordinal_of(lowest), ordinal_of(highest), with_ordinal, with_ordinal);
  const auto start_of = [&](int64_t step) {
    return step == kRoughSteps
               ? highest
               : lowest + (highest - lowest) * static_cast<double>(step) / kRoughSteps;
  };
  return find(0, kRoughSteps - 1, start_of, [&](int64_t step) { return start_of(step + 1); });
}

bool Bound::may_hold_if_null() { return evaluate(plan_.condition, Possible::null()).may_hold(); }

Possible Bound::keys_up_to(const search::Traits& traits, double score) {
  return evaluate(plan_.key, score == search::kRejected ? Possible::null()
                                                        : Possible{traits.lowest_score, score});
}

bool Bound::has_one_key_at(double score) {
  const Possible keys = evaluate(plan_.key, Possible::exactly(score));
  return keys == Possible::exactly(keys.low) && !keys.is_wild();
}

}  // namespace pgk::postgres

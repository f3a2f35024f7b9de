#include "measures/record/lists/passing.h"

#include <boost/sort/pdqsort/pdqsort.hpp>

#include "runtime/keys.h"

namespace pgk::record::lists {

Passing::Passing(const Measure& measure, const DistinctTexts& targets) : rules_(measure.rules) {
  constexpr size_t kPairs = 1024;
  const std::vector<FieldBound> bounds = measure.bounds(targets);
  const auto drawn = [&](size_t draw) {
    const size_t text = (scramble(draw + 1) >> 32) % targets.size();
    return targets.view().summaries<Sketch>() + text * targets.field_count;
  };
  for (size_t pair = 0; pair < kPairs; ++pair) {
    const Sketch* const a = drawn(2 * pair);
    const Sketch* const b = drawn(2 * pair + 1);
    int32_t left = -loss_to_nulls(a, bounds);
    for (const FieldBound& bound : bounds) {
      with_form_of(bound, [&](auto is_jaro, auto has_exceptions) {
        left =
            after_loss<is_jaro(), has_exceptions()>(left, a[bound.number], b[bound.number], bound);
      });
    }
    losses_.push_back(-left);
  }
  boost::sort::pdqsort_branchless(losses_.begin(), losses_.end());
}

double Passing::share_at(double cutoff) const {
  return share(std::ranges::upper_bound(losses_, allowance(rules_, cutoff)) - losses_.begin(),
               losses_.size());
}

}  // namespace pgk::record::lists

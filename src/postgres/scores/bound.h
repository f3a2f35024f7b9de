// What a search's score says of the query's condition, and of its first sort key.
#pragma once

#include "postgres/scores/sum.h"

namespace pgk::postgres {

// The order of a sort key that is a number.
struct KeyOrder {
  bool is_ascending;
  bool has_nulls_first;

  // These rise towards the first row. Different values may have the same closeness.
  double closeness_of_null() const { return has_nulls_first ? INFINITY : -INFINITY; }
  double closeness_of(double value) const {
    const double finite = std::isnan(value) ? DBL_MAX : std::clamp(value, -DBL_MAX, DBL_MAX);
    return is_ascending ? -finite : finite;
  }
  double best_of(const Possible& values) const;
};

struct BoundPlan {
  List* steps = NIL;  // none if there is nothing to bound
  List* inputs = NIL;
  int condition = kNoStep;
  int key = kNoStep;
  // The search's score is this term's; or else that of a record, for this step and sign.
  int term = Program::kNoTerm;
  int sum = kNoStep;
  int sign = 1;
};

class Bound {
 public:
  explicit Bound(const BoundPlan& plan)
      : plan_(plan),
        program_(plan.steps),
        sum_(plan.sum == kNoStep ? nullptr : create<Sum>(program_, plan.sum, plan.sign)) {}
  Bound(const Bound&) = delete;

  Program& program() { return program_; }
  // Null for a single term. It must have made its rules before anything below is called.
  Sum* sum() const { return sum_; }

  bool counts_edits(const search::Traits& traits) const {
    return sum_ == nullptr && traits.highest_score == 0 &&
           traits.lowest_score == -static_cast<double>(kMaxLength);
  }

  // No pair that scores less meets the condition; none if no pair does. A rough one is quicker to
  // find, and a little lower.
  enum Precision { kExact, kRough };
  std::optional<double> least_score(const search::Traits& traits, Precision precision);
  bool may_hold_if_null();

  // Of the pairs that score no more; or, for kRejected, of those whose score is NULL.
  Possible keys_up_to(const search::Traits& traits, double score);
  // Whether all pairs of this score have one key.
  bool has_one_key_at(double score);

 private:
  Possible evaluate(int step, const Possible& scores);

  const BoundPlan plan_;
  Program program_;
  Sum* const sum_;
};

}  // namespace pgk::postgres

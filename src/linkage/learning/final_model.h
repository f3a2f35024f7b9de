// Writes down what has been learnt.
#pragma once

#include "linkage/learning/flatten.h"

namespace pgk::linkage {

// Of `field_count` fields. Those with no profile weigh nothing.
Model final_model(size_t field_count, std::span<const Profile> profiles, const Fit& fit,
                  const PlainSum& sum, std::span<const uint32_t> identity);

// One field of one table cannot tell two things of one name from one thing twice, so nothing is
// learnt: equal values match, and words that are no more than a slip apart.
Model model_of_one_field(size_t field_count, const Profile& profile);

}  // namespace pgk::linkage

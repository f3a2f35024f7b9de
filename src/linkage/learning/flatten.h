// A search needs a plain sum. This finds the one that best imitates a fit with all its dependences:
// a logistic regression that scales each field's weights, and shifts each level's.
#pragma once

#include "linkage/learning/fit.h"

namespace pgk::linkage {

struct PlainSum {
  struct Term {
    ByLevel weights;  // they never fall
    double scale;     // of a value's rarity; not negative

    double if_equal(size_t top_level, float rarity) const {
      return std::max(weights[top_level] + scale * rarity, 0.0);
    }
  };

  std::vector<Term> terms;
  double prior = 0;
};

PlainSum flatten(Context& context, const Evidence& evidence, const Fit& fit);

}  // namespace pgk::linkage

// A search must list every pair of values that gains anything, and the faintly similar
// ones are legion. In a table of several fields they seldom decide a match, and then get no credit.
#pragma once

#include "linkage/learning/flatten.h"

namespace pgk::linkage {

void withhold_idle_credit(Context& context, const Evidence& evidence, const Fit& fit,
                          PlainSum& sum);

}  // namespace pgk::linkage

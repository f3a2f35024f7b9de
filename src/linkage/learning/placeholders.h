// Values that stand for a missing one, such as "unknown" or 1900-01-01.
//
// A value is one if it reads like one. It is suspected if it is far too common and its rows have
// little else in common; and then cleared, as the name of a large town must be, unless the matches
// bear that out.
#pragma once

#include "linkage/learning/evidence.h"

namespace pgk::linkage {

bool looks_like_placeholder(Bytes value);

void suspect_placeholders(Context& context, const Population& population,
                          std::span<Profile> profiles);

// Returns whether there were any to clear. The matches are among the evidence's pairs.
bool clear_real_values(const Population& population, const Evidence& evidence,
                       std::span<const uint32_t> matches, std::span<Profile> profiles);

}  // namespace pgk::linkage

// People who live together share a surname, an address and often a phone. To EM they look like one
// more kind of match, in which the given name and the date of birth happen to differ together.
#pragma once

#include "linkage/learning/evidence.h"

namespace pgk::linkage {

// If many of these matches are households: the fields that tell their members apart.
std::vector<uint32_t> find_identity(const Evidence& evidence, std::span<const uint32_t> matches);

}  // namespace pgk::linkage

// Keeps track of the groups of characters that an index's rows have, in a few ranges.
#pragma once

#include "index/format.h"
#include "text/encoding.h"

namespace pgk::index {

inline uint32_t group_of(Character character) { return character >> 8; }

bool are_possible(const Letters& letters);

// Returns whether any of the groups is new. If the ranges run out, the closest two become one, with
// the groups between them. The fingerprint is left to the caller.
bool add_groups(Letters& letters, Range groups);

}  // namespace pgk::index

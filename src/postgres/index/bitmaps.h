// Bitmap scans that take several look-ups.
#pragma once

#include "postgres/index/index_keys.h"

namespace pgk::postgres::fuzzy {

// For OR, greatest() and sums, by any of the relation's indexes. Null if no fuzzy one would help.
Path* bitmap_for(PlannerInfo* root, std::span<const IndexKeys> indexes,
                 const RestrictInfo* condition);

// For the condition of an EXISTS over a few probes. Null for any other.
Path* bitmap_for_probes(PlannerInfo* root, const IndexKeys& keys, const RestrictInfo* condition,
                        const RestrictInfo* key);

// Of one look-up. Its keys stand for themselves, so that a bitmap which has lost its detail tests
// nothing of the query's before row security.
IndexPath* bitmap_of(PlannerInfo* root, const IndexKeys& keys, RestrictInfo* key, List* conditions,
                     Relids outer, double loops);

}  // namespace pgk::postgres::fuzzy

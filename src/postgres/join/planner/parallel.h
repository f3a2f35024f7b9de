// The node in a parallel query: one that the workers share, or one for each.
#pragma once

#include "postgres/join/planner/pairing.h"

namespace pgk::postgres::join {

// If the join can be split, adds a partial path beside the serial one, which is not yet added.
void offer_parallel(const Pairing& pairing, CustomPath& serial);

// The join as each worker would run it on its own, against the whole inner side; if it may.
std::optional<Pairing> for_each_worker(const Pairing& pairing);
// Of a path for that, whose outer child is partial.
void make_partial(const Pairing& pairing, CustomPath& path);

}  // namespace pgk::postgres::join

// The node as one that the workers of a query share.
#pragma once

#include "postgres/join/planner/pairing.h"

namespace pgk::postgres::join {

// If the join can be split, adds a partial path beside the serial one, which is not yet added.
void offer_parallel(const Pairing& pairing, CustomPath& serial);

}  // namespace pgk::postgres::join

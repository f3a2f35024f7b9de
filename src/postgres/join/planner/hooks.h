// Offers the planner a Fuzzy Join wherever one would do.
#pragma once

namespace pgk::postgres::join {

void install_hooks();

}  // namespace pgk::postgres::join

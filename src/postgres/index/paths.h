// Offers the planner a scan of a fuzzy index wherever one would do.
#pragma once

namespace pgk::postgres::fuzzy {

void install_hook();

}  // namespace pgk::postgres::fuzzy

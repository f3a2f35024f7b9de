// One call, from its Request to its Done.
#pragma once

#include "engine/daemon/connection.h"

namespace pgk::engine {

void serve_call(Engine& engine, Connection& connection, const Request& request);

}  // namespace pgk::engine

// Answers the messages that find, look into and make residents.
#pragma once

#include "engine/daemon/call.h"

namespace pgk::engine {

ToBackend look_up(Engine& engine, Connection& connection, const LookUp& message);
ToBackend find_targets(Engine& engine, Connection& connection, const FindTargets& message);

Done keep(Engine& engine, std::unique_ptr<Call> call, const KeepGroups& message);
Done keep(Engine& engine, std::unique_ptr<Call> call, const KeepTargets& message);

}  // namespace pgk::engine

// Answers the messages that find, look into and make residents.
#pragma once

#include "engine/daemon/call.h"

namespace pgk::engine {

ToBackend look_up(Engine& engine, Connection& connection, const LookUp& message);
ToBackend find_targets(Engine& engine, Connection& connection, const FindTargets& message);

Done keep(Engine& engine, std::unique_ptr<Call> call, const KeepGroups& message);
Done keep(Engine& engine, std::unique_ptr<Call> call, const KeepTargets& message);

// Null if there is none.
template <class Kind>
std::shared_ptr<const Kind> find_resident(const Engine& engine, const std::string& name) {
  const std::shared_ptr<const Resident> found = engine.residents.find(name);
  auto resident = std::dynamic_pointer_cast<const Kind>(found);
  require(resident == found, "a resident of another kind");
  return resident;
}

}  // namespace pgk::engine

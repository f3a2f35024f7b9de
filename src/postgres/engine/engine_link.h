// This backend's connection to the engine, which it starts if need be. C++ side.
#pragma once

#include "engine/client/client.h"

namespace pgk::postgres {

// There is no engine, and none can be started.
class EngineUnavailable : public std::runtime_error {
  using runtime_error::runtime_error;
};

enum class IfAbsent { kStart, kGiveUp };

// Lends the connection to `use`, and keeps it for the next call only if that returns. An engine
// that has gone is replaced and `use` runs again, unless it has set `committed`.
void with_engine(IfAbsent if_absent,
                 const std::function<void(engine::Client&, bool& committed)>& use);

}  // namespace pgk::postgres

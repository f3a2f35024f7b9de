// This backend's connection to the engine, which it starts if need be. C++ side.
#pragma once

#include "engine/client/client.h"

namespace pgk::postgres {

// There is no engine, and none can be started.
class EngineUnavailable : public std::runtime_error {
  using runtime_error::runtime_error;
};

enum class IfAbsent { kStart, kGiveUp };

// A connection. Dropping it cancels whatever the engine is doing for it.
class Link : public engine::Client {
 public:
  explicit Link(engine::Socket socket);
  ~Link();

  // For when it has thrown Disconnected in the middle of a call.
  [[noreturn]] void report_lost_engine() const;
};

// A connection on which `begin` has succeeded. An engine that has gone is replaced, and `begin`
// runs again.
std::unique_ptr<Link> borrow_link(IfAbsent if_absent, const std::function<void(Link&)>& begin);
// Keeps one for the next call, which uses it only if it is at rest.
void give_back(std::unique_ptr<Link> link);

}  // namespace pgk::postgres

// The engine's end of one backend's connection.
#pragma once

#include "engine/server/engine.h"
#include "engine/server/shared_buffer.h"
#include "engine/socket.h"

namespace pgk::engine {

struct Connection {
  using Clock = std::chrono::steady_clock;

  void send(const ToBackend& message, const Descriptor& attachment = {}) const {
    if (!socket.send(encode(message).packet, attachment)) throw Disconnected();
  }
  ToEngine receive(std::span<const std::byte> shared = {}) const {
    return decode<ToEngine>(socket.receive(), shared);
  }
  // Cheap enough for any thread to call at every check.
  void throw_if_hung_up();

  Socket socket;
  int pid = 0;
  // Kept from call to call, until it has not been needed for kIdleTime or others want memory.
  std::unique_ptr<SharedBuffer> buffer = {};
  Clock::time_point buffer_needed = {};
  std::atomic<Clock::time_point> next_poll = {};
  std::atomic<bool> hung_up = false;
};

// Serves a backend until it leaves or one of its calls fails.
void serve(Engine& engine, Socket socket);

}  // namespace pgk::engine

// The engine's end of one backend's connection.
#pragma once

#include "engine/daemon/engine.h"
#include "engine/daemon/shared_buffer.h"
#include "engine/protocol/socket.h"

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

  // Waits for a message and does what it asks. False if the backend has left or its call has
  // failed.
  bool answer_next(Engine& engine);
  // Tells the backend why the connection is about to be closed.
  void refuse(const Error& error) const;
  // Between messages: gives back a buffer that is stale, or that other calls are waiting for.
  void tidy(const Engine& engine);
  // Between messages. A newcomer is served once first, or it might never be.
  bool may_be_closed() const { return answered > 1; }

  Socket socket;
  int pid = 0;
  size_t answered = 0;  // messages, of which the first is the greeting
  // Kept from call to call, until it has not been needed for kIdleTime or others want memory.
  std::unique_ptr<SharedBuffer> buffer = {};
  Clock::time_point buffer_needed = {};
  std::atomic<Clock::time_point> next_poll = {};
  std::atomic<bool> hung_up = false;
};

}  // namespace pgk::engine

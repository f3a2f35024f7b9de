// The engine's end of one backend's connection.
#pragma once

#include "engine/daemon/engine.h"
#include "engine/daemon/shared_buffer.h"
#include "engine/protocol/socket.h"

namespace pgk::engine {

class SearchCall;

class Connection {
 public:
  using Clock = std::chrono::steady_clock;

  Connection(Engine& engine, Socket socket, int pid);
  ~Connection();

  void send(const ToBackend& message, const Descriptor& attachment = {}) const {
    if (!socket.send(encode(message).packet, attachment)) throw Disconnected();
  }
  ToEngine receive(std::span<const std::byte> shared = {}) const {
    return decode<ToEngine>(socket.receive(), shared);
  }
  // Cheap enough for any thread to call at every check.
  void throw_if_hung_up();

  // Waits for a message and does what it asks. False if the connection is to be closed.
  bool answer_next();
  // Tells the backend why the connection is about to be closed.
  void refuse(const Error& error);

  // The rest are for use between messages.

  // Gives back a buffer that is stale, or that other calls are waiting for.
  void tidy();
  // Whether it has a session that nobody reads, and that holds up other calls or the engine's end.
  bool is_in_the_way() const;
  // A newcomer is served once first, or it might never be.
  bool may_be_closed() const;

  const Socket socket;
  const int pid;
  // Kept from call to call, until it has not been needed for kIdleTime or others want memory.
  std::unique_ptr<SharedBuffer> buffer;
  Clock::time_point buffer_needed;
  // To send arrays that are to be kept. It lapses after the next message, or kIdleTime.
  Residents::Invitation invitation;

 private:
  bool greet();
  bool answer(const ToEngine& message);
  bool begin_call(const Request& request);

  Engine& engine_;
  size_t answered_ = 0;  // messages, of which the first is the greeting
  Clock::time_point last_message_;
  bool refused_ = false;
  std::atomic<Clock::time_point> next_poll_{};
  std::atomic<bool> hung_up_ = false;
  std::unique_ptr<SearchCall> search_;
};

}  // namespace pgk::engine

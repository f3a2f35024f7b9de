// Unix sockets that carry whole packets, and descriptors with them.
#pragma once

#include <sys/socket.h>

#include <chrono>
#include <string>
#include <string_view>

#include "engine/protocol/descriptor.h"

namespace pgk::engine {

// Well under the room that Linux gives a socket, so that one packet never has to wait.
constexpr size_t kMaxPacket = 65536;

// The other end has closed the connection.
class Disconnected : public std::runtime_error {
 public:
  Disconnected() : runtime_error("the connection was closed") {}
};

class Socket : public Descriptor {
 public:
  using Descriptor::Descriptor;

  // Only its owner may connect. Replaces any file of that name.
  static Socket listen(const char* path);
  // No socket if nobody listens, or if the listener is busy.
  static Socket connect(const char* path);
  static std::pair<Socket, Socket> pair();

  // False if the other end has gone.
  bool send(std::string_view packet, const Descriptor& attachment = {}) const;
  // Drops the packet rather than wait, and then returns false. Safe in a signal handler.
  bool post(std::string_view packet, const Descriptor& attachment = {}) const;
  // Waits for a packet, or throws Disconnected.
  std::string receive(Descriptor* attachment = nullptr) const;

  // Whether receive would return at once.
  bool wait_readable(std::chrono::milliseconds timeout) const;
  bool is_hung_up() const;
  // The process that connected, or that began to listen.
  ucred peer() const;
};

}  // namespace pgk::engine

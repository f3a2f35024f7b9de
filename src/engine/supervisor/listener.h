// The engine's socket, which one supervisor at a time owns.
#pragma once

#include <sys/types.h>

#include "engine/protocol/socket.h"

namespace pgk::engine {

class Listener {
 public:
  // False if another supervisor has the socket.
  bool open();
  // Gives the socket up to the next supervisor, and makes the engine that serves it retire.
  void close();
  ~Listener() { close(); }

  const Socket& socket() const { return socket_; }
  // False once it is closed, or its file has been removed or replaced.
  bool is_reachable() const;

 private:
  Descriptor lock_;
  Socket socket_;
  ino_t file_ = 0;
};

}  // namespace pgk::engine

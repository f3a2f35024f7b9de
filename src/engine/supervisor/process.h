// The engine as a child process.
#pragma once

#include <optional>
#include <vector>

#include "engine/protocol/socket.h"
#include "engine/protocol/supervision.h"

namespace pgk::engine {

class Process {
 public:
  Process(const std::string& program, const Socket& listener, const Settings& settings);

  int pid() const { return pid_; }
  const Socket& socket() const { return socket_; }
  void configure(const Settings& settings) const;

  // The engine's next packet that is not about a buffer; else empty.
  std::string receive();

  // Closes the buffers that the engine has given back.
  void close_empty_buffers();

  // Makes sure that it has ended, in a bounded time. Returns its wait status, if it did end.
  std::optional<int> stop();

 private:
  std::optional<int> reap(std::chrono::milliseconds patience) const;

  size_t descriptor_limit_;
  int pid_ = 0;
  Socket socket_;
  // Without these, a killed engine's buffers would stay resident in idle backends.
  std::vector<Descriptor> buffers_;
};

}  // namespace pgk::engine

// A backend's connection to the engine. After any exception, drop it.
#pragma once

#include <memory>

#include "engine/protocol/mapping.h"
#include "engine/protocol/protocol.h"
#include "engine/protocol/socket.h"

namespace pgk::engine {

class Client {
 public:
  // Returns once the descriptor is readable, or throws to give up.
  using Wait = void (*)(int descriptor);

  enum class Greeting { kWelcomed, kTryAgain, kStaleLibrary };

  Client(Socket socket, Wait wait) : socket_(std::move(socket)), wait_(wait) {}

  Greeting greet();
  int engine_pid() const { return engine_pid_; }

  // Waits for the job's share of memory. If this throws Disconnected, nothing has run.
  Grant reserve(Request request, const Job& job);

  // Runs the job that was reserved. copy(from, to) is memcpy, as fast as the caller can.
  using Copy = std::function<void(std::span<const std::byte>, std::byte*)>;
  using Take = std::function<void(std::span<const std::byte>)>;
  Done run(const Copy& copy, const Take& take);

  template <class Row, class Question>
  std::vector<Row> list(Question question) {
    send(question);
    std::vector<Row> rows;
    for (ToBackend answer; !std::holds_alternative<Done>(answer = receive());) {
      rows.push_back(expect<Row>(answer));
    }
    return rows;
  }

 private:
  // If the engine has gone, the next receive says so, after any Failure that it sent first.
  void send(const ToEngine& message) { socket_.send(encode(message).packet); }
  ToBackend receive(Descriptor* attachment = nullptr);

  Socket socket_;
  Wait wait_;
  int engine_pid_ = 0;
  std::unique_ptr<Mapping> buffer_;
  Encoder job_;
  Grant grant_;
};

}  // namespace pgk::engine

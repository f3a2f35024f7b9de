// A backend's connection to the engine. After any exception, drop it.
#pragma once

#include <memory>

#include "engine/protocol/mapping.h"
#include "engine/protocol/protocol.h"
#include "engine/protocol/socket.h"

namespace pgk::engine {

// The engine has closed a session that was not being read, to give its memory to other calls.
struct SearchEvicted {};

class Client {
 public:
  // Returns once the descriptor is readable, or throws to give up.
  using Wait = void (*)(int descriptor);

  enum class Greeting { kWelcomed, kTryAgain, kStaleLibrary };

  Client(Socket socket, Wait wait) : socket_(std::move(socket)), wait_(wait) {}

  Greeting greet();
  int engine_pid() const { return engine_pid_; }
  // Whether its last call has ended in order, and the engine has said nothing since.
  bool is_at_rest() const { return state_ == State::kAtRest && !socket_.wait_readable({}); }

  // Waits for a call's share of memory. `opening` is the message that follows the Grant, and must
  // stay as it is until the next step. If this throws Disconnected, nothing has run.
  Grant reserve(Request request, const ToEngine& opening);

  // copy(from, to) is memcpy, as fast as the caller can.
  using Copy = std::function<void(std::span<const std::byte>, std::byte*)>;

  // Runs the job, or keeps the arrays, for which memory was reserved.
  using Take = std::function<void(std::span<const std::byte>)>;
  Usage run(const Copy& copy, const Take& take);

  // Begins to open the search that was reserved; the first ask waits for that. Its steps may throw
  // SearchEvicted.
  void open_search(const Copy& copy);
  void wait_until_open();
  // The same for a SearchShared, which also asks its batch.
  void search_shared(const Copy& copy);
  void ask(const search::Batch& batch, const Copy& copy);
  // Copies the next pairs to `room`, which holds a slot, and has the engine go on to those after.
  Pairs take_pairs(std::span<search::Pair> room);
  // Only after a batch's last pairs. Never waits or throws.
  void close_search() noexcept;

  // For a message that has one answer, and no arrays in the shared buffer.
  ToBackend inquire(const ToEngine& message);

  template <class Row, class Question>
  std::vector<Row> list(Question question) {
    begin(question);
    std::vector<Row> rows;
    for (ToBackend answer; !std::holds_alternative<Done>(answer = receive());) {
      rows.push_back(expect<Row>(answer));
    }
    state_ = State::kAtRest;
    return rows;
  }

 private:
  enum class State { kAtRest, kInCall, kInSearch };

  void begin(const ToEngine& message);
  // If the engine has gone, the next receive says so, after any Failure that it sent first.
  void send(const ToEngine& message) { socket_.send(encode(message).packet); }
  ToBackend receive(Descriptor* attachment = nullptr);
  void spin_for_answer() const;
  void receive_grant();
  void hand_over(const Encoder& message, const Copy& copy);
  std::span<std::byte> slot(size_t number) const;

  Socket socket_;
  Wait wait_;
  int engine_pid_ = 0;
  std::unique_ptr<Mapping> buffer_;
  Encoder opening_;
  Grant grant_;
  State state_ = State::kAtRest;
  bool is_opening_ = false;
};

}  // namespace pgk::engine

#include "engine/client/client.h"

#include <thread>

namespace pgk::engine {

Client::Greeting Client::greet() try {
  socket_.send(build_id());
  wait_(socket_.number());
  const std::string answer = socket_.receive();
  if (answer == kRetiring) return Greeting::kTryAgain;
  if (!answer.starts_with(kWelcome)) return Greeting::kStaleLibrary;
  engine_pid_ = std::stoi(answer.substr(kWelcome.size()));
  return Greeting::kWelcomed;
} catch (const Disconnected&) {
  return Greeting::kTryAgain;
}

ToBackend Client::receive(Descriptor* attachment) {
  wait_(socket_.number());
  auto message = decode<ToBackend>(socket_.receive(attachment));
  if (const auto* failure = std::get_if<Failure>(&message)) {
    throw Error(failure->code, failure->message, failure->detail, failure->hint);
  }
  if (!std::holds_alternative<Evicted>(message)) return message;
  if (state_ == State::kInSearch) throw SearchEvicted();
  // The engine ended the connection before it had read that the last search was closed.
  throw Disconnected();
}

void Client::begin(const ToEngine& message) {
  state_ = State::kInCall;
  send(message);
}

// A resident mostly answers in less time than a core that has gone to sleep takes to wake.
void Client::spin_for_answer() const {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point end = Clock::now() + std::chrono::milliseconds(1);
  while (!socket_.wait_readable({}) && Clock::now() < end) std::this_thread::yield();
}

ToBackend Client::inquire(const ToEngine& message) {
  begin(message);
  spin_for_answer();
  ToBackend answer = receive();
  state_ = State::kAtRest;
  return answer;
}

void Client::receive_grant() {
  Descriptor file;
  grant_ = expect<Grant>(receive(&file));
  if (file) buffer_ = std::make_unique<Mapping>(file);
  require(buffer_ && grant_.input_bytes + kSlots * grant_.slot_bytes <= buffer_->bytes().size(),
          "shared buffer too small");
}

void Client::hand_over(const Encoder& message, const Copy& copy) {
  require(message.shared_bytes <= grant_.input_bytes, "input too large");
  for (const Placement& placement : message.placements)
    copy(placement.bytes, buffer_->bytes().data() + placement.offset);
  socket_.send(message.packet);
}

std::span<std::byte> Client::slot(size_t number) const {
  return buffer_->bytes().subspan(grant_.input_bytes + number % kSlots * grant_.slot_bytes,
                                  grant_.slot_bytes);
}

Grant Client::reserve(Request request, const ToEngine& opening) {
  opening_ = encode(opening);
  request.input_bytes = std::max(request.input_bytes, opening_.shared_bytes);
  begin(request);
  receive_grant();
  return grant_;
}

Usage Client::run(const Copy& copy, const Take& take) {
  hand_over(opening_, copy);
  for (size_t number = 0;; ++number) {
    const ToBackend answer = receive();
    if (const auto* done = std::get_if<Done>(&answer)) {
      state_ = State::kAtRest;
      return *done;
    }
    const size_t bytes = expect<Output>(answer).bytes;
    require(bytes <= grant_.slot_bytes, "output too large");
    take(slot(number).first(bytes));
    send(Taken{});
  }
}

void Client::open_search(const Copy& copy) {
  state_ = State::kInSearch;
  hand_over(opening_, copy);
  is_opening_ = true;
}

void Client::search_shared(const Copy& copy) {
  state_ = State::kInSearch;
  hand_over(opening_, copy);
  const bool has_cores_to_spare = grant_.copy_threads > 1;
  if (has_cores_to_spare) spin_for_answer();
}

void Client::wait_until_open() {
  if (std::exchange(is_opening_, false)) expect<Opened>(receive());
}

void Client::ask(const search::Batch& batch, const Copy& copy) {
  wait_until_open();
  const Encoder message = encode(ToEngine(batch));
  if (message.shared_bytes > grant_.input_bytes) {
    send(Widen{message.shared_bytes});
    receive_grant();
  }
  hand_over(message, copy);
}

Pairs Client::take_pairs(std::span<search::Pair> room) {
  Pairs pairs = expect<Pairs>(receive());
  require(pairs.count <= std::min(room.size(), grant_.slot_bytes / sizeof(search::Pair)),
          "too many pairs");
  std::ranges::copy(slot(0).first(pairs.count * sizeof(search::Pair)),
                    std::as_writable_bytes(room).begin());
  // A buffer is emptied only after its socket is closed. If that has happened, these may be zeros,
  // and what is left to read says why.
  if (socket_.is_hung_up()) {
    receive();
    throw Disconnected();
  }
  if (!pairs.last) send(MorePairs{});
  return pairs;
}

void Client::close_search() noexcept try {
  if (socket_.post(encode(ToEngine(CloseSearch{})).packet)) state_ = State::kAtRest;
} catch (const std::bad_alloc&) {
  // It is not at rest, so it will be dropped, which closes the search too.
}

}  // namespace pgk::engine

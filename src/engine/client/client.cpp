#include "engine/client/client.h"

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
  return message;
}

Grant Client::reserve(Request request, const Job& job) {
  job_ = encode(ToEngine(job));
  request.input_bytes = job_.shared_bytes;
  send(request);
  Descriptor file;
  grant_ = expect<Grant>(receive(&file));
  if (file) buffer_ = std::make_unique<Mapping>(file);
  require(
      buffer_ && job_.shared_bytes + kBatchSlots * grant_.batch_bytes <= buffer_->bytes().size(),
      "shared buffer too small");
  return grant_;
}

Done Client::run(const Copy& copy, const Take& take) {
  const std::span<std::byte> shared = buffer_->bytes();
  for (const Placement& placement : job_.placements)
    copy(placement.bytes, shared.data() + placement.offset);
  socket_.send(job_.packet);

  for (size_t batch = 0;; ++batch) {
    const ToBackend answer = receive();
    if (const auto* done = std::get_if<Done>(&answer)) return *done;
    const size_t bytes = expect<Batch>(answer).bytes;
    require(bytes <= grant_.batch_bytes, "batch too large");
    take(shared.subspan(job_.shared_bytes + batch % kBatchSlots * grant_.batch_bytes, bytes));
    send(Taken{});
  }
}

}  // namespace pgk::engine

#include "engine/daemon/call.h"

namespace pgk::engine {
namespace {

// Enough huge pages for each of a backend's copying threads to have its own.
constexpr size_t kMaxSlotBytes = 32 * kMiB;
// More threads copy no faster.
constexpr size_t kMaxCopyThreads = 8;
constexpr size_t kMaxNameBytes = 64;
// Smaller buffers are not worth the supervisor's waking.
constexpr size_t kEntrustedBytes = kMiB;

void validate_input(size_t bytes) {
  require(bytes <= 16 * kMaxEntries && bytes % kSpanAlignment == 0, "impossible input");
}

Request validated(Request request) {
  validate_input(request.input_bytes);
  for (const Need need : {request.estimate.memory, request.estimate.gpu_memory})
    require(need.least <= need.most && need.most <= SIZE_MAX / 2, "impossible need");
  require(request.function.size() <= kMaxNameBytes, "impossible name");
  return request;
}

// Slots take a small part of what the call leaves of the limit.
size_t choose_slot_bytes(const Request& request, size_t limit) {
  const size_t left = limit - std::min(limit, request.input_bytes + request.estimate.memory.least);
  return slot_bytes(request.estimate, std::clamp(left / 32, 16 * kKiB, kMaxSlotBytes));
}

}  // namespace

template <class Wait>
std::invoke_result_t<Wait> Call::idly(const Wait& wait) {
  context.pause();
  auto result = wait();
  context.resume();
  return result;
}

Call::Call(Engine& engine, Connection& connection, Request request)
    : account(std::make_shared<Account>(engine.cores,
                                        [&connection] { connection.throw_if_hung_up(); })),
      engine_(engine),
      connection_(connection),
      request_(validated(std::move(request))),
      check_([&connection] { connection.throw_if_hung_up(); }),
      listing_(engine.activity, connection.pid, request_, context),
      slot_bytes_(choose_slot_bytes(request_, engine.memory.limit())) {
  // The backend asks again, and finds the next engine.
  if (engine_.retiring) throw Disconnected();
  choice_ = idly([&] { return engine_.gpu.choose(request_, context.threads(), check_); });
  listing_.on_gpu = choice_.gpu;
  admit();
}

Call::~Call() {
  gpu_.reset();
  account->close();
  engine_.last_call = Clock::now();
  if (keeps_buffer_) connection_.buffer_needed = Clock::now();
}

Budget::Lease Call::wait_for(Budget& budget, Need need) {
  set_state(Activity::kWaiting);
  return idly([&] {
    return budget.take(need, [&] {
      check_();
      if (request_.may_wait) return;
      throw Error(sqlstate::kOutOfMemory, "too little memory is free for a call inside another", {},
                  std::string("Raise ") + budget.setting() + ".");
    });
  });
}

size_t Call::shared_bytes() const {
  return round_up(request_.input_bytes + kSlots * slot_bytes_, 64 * kKiB);
}

void Call::admit() {
  const size_t shared = shared_bytes();
  const Need working = request_.estimate.memory;
  std::optional<Budget::Lease> lease;
  if (connection_.buffer && connection_.buffer->bytes().size() >= shared)
    lease = engine_.memory.try_take(working);

  const bool needs_buffer = !lease;
  if (needs_buffer) {
    // Waiting with memory in hand could deadlock.
    connection_.buffer.reset();
    lease = wait_for(engine_.memory, {working.least + shared, working.most + shared});
    replace_buffer(lease->split_off(shared));
  }
  account->open(std::move(*lease));
  grant(needs_buffer);
  set_state(Activity::kRunning);
}

bool Call::widen(size_t input_bytes) {
  validate_input(input_bytes);
  request_.input_bytes = input_bytes;
  const bool needs_buffer = shared_bytes() > connection_.buffer->bytes().size();
  if (needs_buffer) {
    connection_.buffer.reset();
    std::optional<Budget::Lease> lease = engine_.memory.try_take({shared_bytes(), shared_bytes()});
    if (!lease) return false;
    replace_buffer(std::move(*lease));
  }
  grant(needs_buffer);
  return true;
}

void Call::replace_buffer(Budget::Lease lease) {
  connection_.buffer = std::make_unique<SharedBuffer>(context, std::move(lease));
  if (connection_.buffer->bytes().size() >= kEntrustedBytes)
    supervisor().post(kBufferNotice, connection_.buffer->descriptor());
}

void Call::grant(bool new_buffer) {
  // Small calls do not keep a large buffer alive.
  keeps_buffer_ = 4 * shared_bytes() >= connection_.buffer->bytes().size();
  const size_t threads =
      std::clamp<size_t>(context.threads() / engine_.activity.size(), 1, kMaxCopyThreads);
  const Descriptor none;
  connection_.send(Grant{request_.input_bytes, slot_bytes_, threads},
                   new_buffer ? connection_.buffer->descriptor() : none);
}

ToEngine Call::receive() {
  return idly([&] { return connection_.receive(input()); });
}

std::span<std::byte> Call::input() const {
  return connection_.buffer->bytes().first(request_.input_bytes);
}

std::span<std::byte> Call::slot(size_t number) const {
  return connection_.buffer->bytes().subspan(request_.input_bytes + number % kSlots * slot_bytes_,
                                             slot_bytes_);
}

Gpu* Call::gpu() {
  if (gpu_ || !choice_.gpu) return gpu_.get();
  const Need need = request_.estimate.gpu_memory;
  std::optional<Budget::Lease> lease = engine_.gpu.memory.try_take(need);
  if (!lease && request_.may_use_cpu) {
    leave_gpu("other calls hold the GPU's memory");
    return nullptr;
  }
  gpu_ =
      engine_.gpu.borrow(context, lease ? std::move(*lease) : wait_for(engine_.gpu.memory, need));
  set_state(Activity::kRunning);
  return gpu_.get();
}

void Call::leave_gpu(const std::string& reason) {
  gpu_.reset();
  choice_ = {false, reason};
  listing_.on_gpu = false;
}

Usage Call::usage() const {
  double seconds = cpu_seconds_;
  if constexpr (PGK_CUDA) {
    if (gpu_) seconds = kernel_seconds(*gpu_);
  }
  return {choice_.gpu, choice_.reason, seconds};
}

}  // namespace pgk::engine

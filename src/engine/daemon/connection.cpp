#include "engine/daemon/connection.h"

#include "engine/daemon/job_call.h"
#include "engine/daemon/resident_calls.h"
#include "engine/daemon/search_call.h"
#include "runtime/simd.h"

namespace pgk::engine {
namespace {

using namespace std::chrono_literals;

// Preparing a session's targets again is costly, so a reader that is merely slow keeps its own.
constexpr auto kReaderPatience = 1s;

DeviceRow describe_cpu(const Engine& engine) {
  return {false, std::string("CPU, ") + simd::kLevelNames[simd::level] + " instructions",
          host_memory_bytes(), true,
          "calls may use " + std::to_string(engine.cores.limit()) + " threads and " +
              std::to_string(engine.memory.limit() / kMiB) + " MB"};
}

}  // namespace

Connection::Connection(Engine& engine, Socket socket, int pid)
    : socket(std::move(socket)), pid(pid), engine_(engine) {}

// The backend must be able to tell that the connection has ended before its buffer is emptied.
Connection::~Connection() {
  if (search_ && !refused_) socket.post(encode(ToBackend(Evicted{})).packet);
  shutdown(socket.number(), SHUT_RDWR);
}

void Connection::throw_if_hung_up() {
  const Clock::time_point now = Clock::now();
  if (now >= next_poll_.load()) {
    next_poll_ = now + 2ms;
    if (socket.is_hung_up()) hung_up_ = true;
  }
  if (hung_up_) throw Disconnected();
}

bool Connection::answer_next() {
  try {
    if (answered_++ == 0) return greet();
    return answer(receive(search_ ? search_->input() : std::span<const std::byte>()));
  } catch (const Disconnected&) {
    // The backend has ended, or has cancelled its call.
  } catch (const GpuFault& fault) {
    refuse(fault);
    exit_after_gpu_fault(fault.what());
  } catch (const std::exception&) {
    const Error error = current_error();
    refuse(error);
    if (error.code == sqlstate::kProtocolViolation)
      log(std::string("dropped a connection: ") + error.what());
  }
  return false;
}

// Whether the backend is of this build.
bool Connection::greet() {
  if (socket.receive() == build_id())
    return socket.send(std::string(kWelcome) + std::to_string(getpid()));
  std::error_code missing;
  if (!std::filesystem::equivalent("/proc/self/exe", engine_.program, missing))
    engine_.retiring = true;
  socket.send(engine_.retiring ? kRetiring : kStale);
  return false;
}

bool Connection::answer(const ToEngine& message) {
  last_message_ = Clock::now();
  if (!std::holds_alternative<Request>(message)) invitation.reset();
  if (search_ && std::holds_alternative<CloseSearch>(message)) {
    search_.reset();
  } else if (search_) {
    return search_->answer(message);
  } else if (std::holds_alternative<ListDevices>(message)) {
    send(describe_cpu(engine_));
    send(engine_.gpu.describe([&] { throw_if_hung_up(); }));
    send(Done{});
  } else if (std::holds_alternative<ListCalls>(message)) {
    for (const CallRow& row : engine_.activity.rows()) send(row);
    send(Done{});
  } else if (std::holds_alternative<ListResidents>(message)) {
    for (const ResidentRow& row : engine_.residents.rows()) send(row);
    send(Done{});
  } else if (const auto* groups = std::get_if<LookUp>(&message)) {
    send(look_up(engine_, *this, *groups));
  } else if (const auto* targets = std::get_if<FindTargets>(&message)) {
    send(find_targets(engine_, *this, *targets));
  } else {
    return begin_call(expect<Request>(message));
  }
  return true;
}

bool Connection::begin_call(const Request& request) {
  const Residents::Invitation until_done = std::move(invitation);
  auto call = std::make_unique<Call>(engine_, *this, request);
  const ToEngine opening = call->receive();
  if (const auto* open = std::get_if<OpenSearch>(&opening)) {
    search_ = SearchCall::open(std::move(call), *open, engine_);
  } else if (const auto* search = std::get_if<SearchShared>(&opening)) {
    auto shared = engine_.tokens.find(search->token);
    if (!shared) {
      send(Evicted{});
      return false;
    }
    search_ = std::make_unique<SearchCall>(std::move(call), std::move(shared), 0);
    search_->ask(search->batch);
  } else if (const auto* groups = std::get_if<KeepGroups>(&opening)) {
    send(keep(engine_, std::move(call), *groups));
  } else if (const auto* targets = std::get_if<KeepTargets>(&opening)) {
    send(keep(engine_, std::move(call), *targets));
  } else {
    serve_job(std::move(call), expect<Job>(opening), *this);
  }
  return true;
}

void Connection::refuse(const Error& error) {
  refused_ = true;
  socket.post(
      encode(ToBackend(Failure{error.code, error.what(), error.detail, error.hint})).packet);
}

void Connection::tidy() {
  if (invitation && Clock::now() - last_message_ > kIdleTime) invitation.reset();
  if (!search_ && (engine_.memory.is_short() || Clock::now() - buffer_needed > kIdleTime))
    buffer.reset();
}

bool Connection::is_in_the_way() const {
  const bool wanted = engine_.memory.is_short() || engine_.gpu.memory.is_short();
  // A backend that waits for memory on another connection is surely not reading this one.
  return search_ && (wanted || engine_.retiring) &&
         (may_be_closed() || (wanted && engine_.activity.is_waiting(pid)));
}

bool Connection::may_be_closed() const {
  return search_ ? search_->unread_for() > kReaderPatience : answered_ > 1;
}

}  // namespace pgk::engine

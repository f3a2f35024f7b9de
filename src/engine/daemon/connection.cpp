#include "engine/daemon/connection.h"

#include "engine/daemon/call.h"
#include "engine/daemon/supervisor_link.h"
#include "runtime/simd.h"

namespace pgk::engine {
namespace {

using namespace std::chrono_literals;

// Whether the backend is of this build.
bool greet(Engine& engine, const Socket& socket) {
  if (socket.receive() == build_id())
    return socket.send(std::string(kWelcome) + std::to_string(getpid()));
  std::error_code missing;
  if (!std::filesystem::equivalent("/proc/self/exe", engine.program, missing))
    engine.retiring = true;
  socket.send(engine.retiring ? kRetiring : kStale);
  return false;
}

DeviceRow describe_cpu(const Engine& engine) {
  return {false, std::string("CPU, ") + simd::kLevelNames[simd::level] + " instructions",
          host_memory_bytes(), true,
          "calls may use " + std::to_string(engine.cores.limit()) + " threads and " +
              std::to_string(engine.memory.limit() / kMiB) + " MB"};
}

void answer(Engine& engine, Connection& connection, const ToEngine& message) {
  if (std::holds_alternative<ListDevices>(message)) {
    connection.send(describe_cpu(engine));
    connection.send(engine.gpu.describe([&] { connection.throw_if_hung_up(); }));
    connection.send(Done{});
  } else if (std::holds_alternative<ListCalls>(message)) {
    for (const CallRow& row : engine.activity.rows()) connection.send(row);
    connection.send(Done{});
  } else {
    serve_call(engine, connection, expect<Request>(message));
  }
}

}  // namespace

void Connection::throw_if_hung_up() {
  const Clock::time_point now = Clock::now();
  if (now >= next_poll.load()) {
    next_poll = now + 2ms;
    if (socket.is_hung_up()) hung_up = true;
  }
  if (hung_up) throw Disconnected();
}

bool Connection::answer_next(Engine& engine) {
  try {
    if (answered++ == 0) return greet(engine, socket);
    answer(engine, *this, receive());
    return true;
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

void Connection::refuse(const Error& error) const {
  socket.post(
      encode(ToBackend(Failure{error.code, error.what(), error.detail, error.hint})).packet);
}

void Connection::tidy(const Engine& engine) {
  if (engine.memory.is_short() || Clock::now() - buffer_needed > kIdleTime) buffer.reset();
}

}  // namespace pgk::engine

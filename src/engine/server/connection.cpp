#include "engine/server/connection.h"

#include <sys/socket.h>

#include "engine/server/call.h"
#include "engine/server/supervisor_link.h"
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

void drop_buffer_when_idle(const Engine& engine, Connection& connection) {
  while (connection.buffer) {
    if (engine.memory.is_short() ||
        Connection::Clock::now() - connection.buffer_needed > kIdleTime) {
      connection.buffer.reset();
    } else if (connection.socket.wait_readable(20ms)) {
      return;
    }
  }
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

Error report_failure(const Socket& socket) {
  Error error = current_error();
  socket.post(
      encode(ToBackend(Failure{error.code, error.what(), error.detail, error.hint})).packet);
  return error;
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

void serve(Engine& engine, Socket socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket.number(), SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 ||
      peer.uid != geteuid()) {
    return log("refused a connection from another user");
  }
  Connection connection{std::move(socket), peer.pid};
  try {
    if (!greet(engine, connection.socket)) return;
    for (;; drop_buffer_when_idle(engine, connection))
      answer(engine, connection, connection.receive());
  } catch (const Disconnected&) {
    // The backend has ended, or has cancelled its call.
  } catch (const GpuFault& fault) {
    report_failure(connection.socket);
    exit_after_gpu_fault(fault.what());
  } catch (const std::exception&) {
    const Error error = report_failure(connection.socket);
    if (error.code == sqlstate::kProtocolViolation)
      log(std::string("dropped a connection: ") + error.what());
  }
}

}  // namespace pgk::engine

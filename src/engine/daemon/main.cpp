// pg_kernels_engine: owns the cores and the GPU for one cluster. A background worker starts it;
// see src/postgres/engine/supervisor.cpp.
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>

#include <array>
#include <iostream>
#include <thread>

#include "engine/daemon/connections.h"
#include "engine/daemon/supervisor_link.h"

namespace pgk::engine {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

void set_up_process() {
  // Large blocks go straight back to the system, and hundreds of threads share a few heaps.
  mallopt(M_MMAP_THRESHOLD, 4 * kMiB);
  mallopt(M_TRIM_THRESHOLD, 8 * kMiB);
  mallopt(M_ARENA_MAX, 8);
  report_gpu_crashes();
}

void configure(Engine& engine) {
  const auto settings = decode<Settings>(supervisor().receive());
  engine.cores.set_limit(thread_limit(settings.max_threads));
  engine.memory.set_limit(memory_limit(settings.max_memory));
  engine.gpu.configure(settings);
}

// False if the newcomer has to wait.
bool admit(Connections& connections, const Socket& listener) try {
  if (!connections.make_room()) return false;
  connections.accept(listener);
  return true;
} catch (const std::exception& error) {
  static Clock::time_point quiet_until;
  if (Clock::now() >= quiet_until) {
    quiet_until = Clock::now() + 1min;
    log(std::string("could not take a connection: ") + error.what());
  }
  return false;
}

// Returns when the engine has retired; throws Disconnected when it is told to end.
void run(Engine& engine, Connections& connections) {
  Socket listener(kListenerDescriptor);
  supervisor().post(kReadyNotice);
  configure(engine);

  Clock::time_point tidied_after{};
  bool full = false;
  while (!engine.retiring || engine.activity.size() > 0) {
    std::array<pollfd, 3> ready{{{supervisor().number(), POLLIN, 0},
                                 {full ? -1 : listener.number(), POLLIN, 0},
                                 {connections.alarm().number(), POLLIN, 0}}};
    const bool holds_memory = Clock::now() - engine.last_call.load() < kIdleTime;
    poll(ready.data(), ready.size(), full || holds_memory || engine.activity.size() > 0 ? 10 : 250);
    if (ready[0].revents != 0) configure(engine);
    if ((ready[1].revents & POLLHUP) != 0) engine.retiring = true;
    if (engine.retiring && listener) {
      listener = {};
      supervisor().post(kRetiringNotice);
    }
    full = listener && ready[1].revents != 0 && !admit(connections, listener);
    if (ready[2].revents != 0) connections.resume();
    connections.tidy();
    // What they leave with the allocators is then returned as a call's is.
    if (engine.residents.tidy()) engine.last_call = Clock::now();

    const Clock::time_point last_call = engine.last_call;
    if (last_call != tidied_after && Clock::now() - last_call > kIdleTime) {
      tidied_after = last_call;
      engine.gpu.rest();
      malloc_trim(0);
    }
  }
}

}  // namespace
}  // namespace pgk::engine

int main(int count, char** arguments) {
  using namespace pgk::engine;
  if (count > 1 || fcntl(kSupervisorDescriptor, F_GETFD) < 0) {
    const bool version = count == 2 && std::string_view(arguments[1]) == "--version";
    std::cout << (version ? build_id() : "pg_kernels_engine is started by PostgreSQL, not by hand.")
              << '\n';
    return version ? EXIT_SUCCESS : EXIT_FAILURE;
  }
  // Threads are still at work when it ends, so nothing is ever destroyed.
  static Engine engine{.program = arguments[0]};
  try {
    set_up_process();
    static Connections connections(engine, raise_descriptor_limit());
    run(engine, connections);
  } catch (const Disconnected&) {
    // A postmaster that is process 1 adopts an orphan, and takes any status but 0 for a crash.
  } catch (const std::exception& error) {
    log(error.what());
    _exit(EXIT_FAILURE);
  }
  _exit(EXIT_SUCCESS);
}

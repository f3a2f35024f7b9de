// pg_kernels_engine: owns the cores and the GPU for one cluster, with a thread for each backend
// that has connected. A background worker starts it; see src/postgres/supervisor.cpp.
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <array>
#include <fstream>
#include <iostream>
#include <thread>

#include "engine/server/connection.h"
#include "engine/server/supervisor_link.h"

namespace pgk::engine {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

void set_up_process() {
  // When the host runs out of memory, this is the process that can be spared.
  std::ofstream("/proc/self/oom_score_adj") << 1000;

  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);

  // Large blocks go straight back to the system, and hundreds of threads share a few heaps.
  mallopt(M_MMAP_THRESHOLD, 4 * kMiB);
  mallopt(M_TRIM_THRESHOLD, 8 * kMiB);
  mallopt(M_ARENA_MAX, 8);
  report_gpu_crashes();
}

void configure(Engine& engine) {
  const auto settings = decode<Settings>(supervisor().receive());
  engine.cores.set_limit(settings.max_threads);
  engine.memory.set_limit(memory_limit(settings.max_memory));
  engine.gpu.configure(settings);
}

void accept_backend(Engine& engine, const Socket& listener) try {
  Socket socket(checked(accept4(listener.number(), nullptr, nullptr, SOCK_CLOEXEC), "accept"));
  std::thread(serve, std::ref(engine), std::move(socket)).detach();
} catch (const std::exception& error) {
  log(std::string("could not take a connection: ") + error.what());
  std::this_thread::sleep_for(10ms);
}

// Returns when the engine has retired; throws Disconnected when it is told to end.
void run(Engine& engine) {
  Socket listener(kListenerDescriptor);
  supervisor().post(kReadyNotice);
  configure(engine);

  Clock::time_point tidied_after{};
  while (!engine.retiring || engine.activity.size() > 0) {
    std::array<pollfd, 2> ready{
        {{supervisor().number(), POLLIN, 0}, {listener.number(), POLLIN, 0}}};
    poll(ready.data(), ready.size(), 250);
    if (ready[0].revents != 0) configure(engine);
    if (engine.retiring && listener) {
      listener = {};
      supervisor().post(kRetiringNotice);
    }
    if (listener && ready[1].revents != 0) accept_backend(engine, listener);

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
    run(engine);
  } catch (const Disconnected&) {
    // A postmaster that is process 1 adopts an orphan, and takes any status but 0 for a crash.
  } catch (const std::exception& error) {
    log(error.what());
    _exit(EXIT_FAILURE);
  }
  _exit(EXIT_SUCCESS);
}

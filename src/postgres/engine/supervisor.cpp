#include "postgres/engine/supervisor.h"

#include <sys/wait.h>

#include <csignal>

#include "engine/protocol/files.h"
#include "engine/supervisor/gpu_faults.h"
#include "engine/supervisor/listener.h"
#include "engine/supervisor/process.h"
#include "postgres/support/border.h"
#include "postgres/support/settings.h"
#include "postgres/support/versions.h"

namespace pgk::postgres {
namespace {

using namespace std::chrono_literals;
using engine::GpuFaults;

constexpr long kTidyMilliseconds = 250;

volatile sig_atomic_t quitting = 0;

// At an immediate shutdown or after a crash. Exiting at once would leave a hung engine behind.
void on_quit(SIGNAL_ARGS) {
  quitting = 1;
  call_handler(SignalHandlerForShutdownRequest, postgres_signal_arg);
}

void log(const std::string& line) {
  call_postgres([&] { ereport(LOG, errmsg("pg_kernels engine: %s", line.c_str())); });
}

void report_end(int engine_pid, const std::string& cause) {
  engine::write_obituary({engine_pid, cause});
  log(cause);
}

std::string describe_end(std::optional<int> status, bool gpu_fault) {
  std::string how = "stopped answering";
  if (status && WIFSIGNALED(*status)) {
    how = "was terminated by signal " + std::to_string(WTERMSIG(*status)) + ": " +
          pg_strsignal(WTERMSIG(*status));
  } else if (status) {
    how = "exited with exit code " + std::to_string(WEXITSTATUS(*status));
  }
  return how + (gpu_fault ? ", after a fatal GPU error" : "");
}

// Holds the listening socket across the engine's crashes, so that the next call starts a new one.
// The engine is not the postmaster's child, and its death is nothing to the cluster.
class Supervisor {
 public:
  void run() {
    try {
      if (!listener_.open()) return;
      while (watch_engine() && wait_for(listener_.socket(), nullptr)) {
      }
    } catch (const std::exception& error) {
      report_end(0, error.what());
    }
  }

 private:
  // Runs one engine to its end. Returns whether another should follow.
  bool watch_engine() {
    engine::Process process(std::string(pkglib_path) + "/pg_kernels_engine", listener_.socket(),
                            settings());
    running_ = engine::try_lock(engine::Lock::kRunning);
    const std::string name = "process " + std::to_string(process.pid());
    bool ready = false;
    bool gpu_fault = false;
    try {
      while (wait_for(process.socket(), &process)) {
        const std::string notice = process.receive();
        if (notice == engine::kReadyNotice) {
          ready = true;
          log("started with PID " + std::to_string(process.pid()));
        } else if (notice == engine::kRetiringNotice) {
          step_aside("another version is installed");
        } else if (notice == engine::kGpuFaultNotice) {
          gpu_fault = true;
        } else if (!notice.empty()) {
          log(notice);
        }
      }
      engine::write_obituary({process.pid(), name + " was stopped with its supervisor"});
      listener_.close();
      process.stop();
      return false;
    } catch (const engine::Disconnected&) {
      running_ = {};
      const std::optional<int> status = process.stop();
      if (gpu_fault) faults_.record(GpuFaults::Clock::now());
      report_end(ready ? process.pid() : 0, name + " " + describe_end(status, gpu_fault));
      return ready && listener_.socket();
    }
  }

  // The engine finishes its calls, and the next call starts another supervisor.
  void step_aside(const std::string& why) {
    if (!listener_.socket()) return;
    running_ = {};
    listener_.close();
    log("retiring, since " + why);
  }

  // Waits until the socket is readable, passing on reloads. False at shutdown, or if it is closed.
  bool wait_for(const engine::Socket& socket, engine::Process* process) {
    for (int events = 0; (events & WL_SOCKET_READABLE) == 0;) {
      if (ShutdownRequestPending != 0 || (events & WL_POSTMASTER_DEATH) != 0) return false;
      if (ConfigReloadPending != 0) {
        ConfigReloadPending = 0;
        call_postgres([] { ProcessConfigFile(PGC_SIGHUP); });
        if (process != nullptr) process->configure(settings());
      }
      if (process != nullptr) process->close_empty_buffers();
      if (!listener_.is_reachable()) step_aside("its socket has been removed");
      if (!socket) return false;
      call_postgres([&] {
        events = WaitLatchOrSocket(
            MyLatch, WL_LATCH_SET | WL_SOCKET_READABLE | WL_POSTMASTER_DEATH | WL_TIMEOUT,
            socket.number(), kTidyMilliseconds, PG_WAIT_EXTENSION);
        if ((events & WL_LATCH_SET) != 0) ResetLatch(MyLatch);
      });
      // Signals are seen to first.
      if ((events & (WL_LATCH_SET | WL_POSTMASTER_DEATH)) != 0) events &= ~WL_SOCKET_READABLE;
    }
    return true;
  }

  engine::Settings settings() const {
    engine::Settings settings = engine_settings();
    settings.gpu_set_aside_seconds = faults_.set_aside_for(GpuFaults::Clock::now()).count();
    return settings;
  }

  engine::Listener listener_;
  engine::Descriptor running_;
  GpuFaults faults_;
};

}  // namespace

BackgroundWorkerHandle* register_supervisor() {
  BackgroundWorker worker{};
  strlcpy(worker.bgw_name, "pg_kernels supervisor", sizeof worker.bgw_name);
  strlcpy(worker.bgw_type, worker.bgw_name, sizeof worker.bgw_type);
  strlcpy(worker.bgw_library_name, "$libdir/pg_kernels", sizeof worker.bgw_library_name);
  strlcpy(worker.bgw_function_name, "pg_kernels_supervisor", sizeof worker.bgw_function_name);
  worker.bgw_flags = BGWORKER_SHMEM_ACCESS;
  worker.bgw_start_time = BgWorkerStart_ConsistentState;  // which a hot standby has reached
  worker.bgw_restart_time = BGW_NEVER_RESTART;

  BackgroundWorkerHandle* handle = nullptr;
  call_postgres([&] { RegisterDynamicBackgroundWorker(&worker, &handle); });
  return handle;
}

PGK_EXPORT void pg_kernels_supervisor(Datum /*argument*/) {
  pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
  pqsignal(SIGQUIT, on_quit);
  pqsignal(SIGHUP, SignalHandlerForConfigReload);
  BackgroundWorkerUnblockSignals();
  call_cpp([] { Supervisor().run(); });
  // Shared memory may be corrupt, so there must be no orderly exit.
  if (quitting != 0) call_handler(SignalHandlerForCrashExit, SIGQUIT);
}

}  // namespace pgk::postgres

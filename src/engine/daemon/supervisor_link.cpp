#include "engine/daemon/supervisor_link.h"

#include <csignal>

#include "engine/protocol/supervision.h"

namespace pgk::engine {
namespace {

void on_crash(int signal) {
  if (GpuInUse::count > 0) supervisor().post(kGpuFaultNotice);
  raise(signal);  // now with its default action
}

}  // namespace

const Socket& supervisor() {
  static const Socket socket(kSupervisorDescriptor);
  return socket;
}

void report_gpu_crashes() {
  struct sigaction action {};
  action.sa_handler = on_crash;
  action.sa_flags = SA_RESETHAND;
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGILL}) sigaction(signal, &action, nullptr);
}

void exit_after_gpu_fault(std::string_view cause) {
  log(cause);
  supervisor().post(kGpuFaultNotice);
  _exit(EXIT_FAILURE);
}

}  // namespace pgk::engine

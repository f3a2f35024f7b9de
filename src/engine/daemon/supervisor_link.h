// The engine's line to the background worker that spawned it.
#pragma once

#include <atomic>

#include "engine/protocol/socket.h"

namespace pgk::engine {

const Socket& supervisor();

// Writes a line to the server's log.
inline void log(std::string_view line) { supervisor().post(line); }

// While one exists, a crash counts against the GPU: its driver runs in this process.
class GpuInUse {
 public:
  GpuInUse() { ++count; }
  ~GpuInUse() { --count; }
  GpuInUse(const GpuInUse&) = delete;

  static inline std::atomic<int> count = 0;
};

void report_gpu_crashes();

// Only a new process can use CUDA again.
[[noreturn]] void exit_after_gpu_fault(std::string_view cause);

}  // namespace pgk::engine

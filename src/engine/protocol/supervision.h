// What the engine and the background worker that spawned it say to each other. After an upgrade
// an old worker may spawn a new engine, so none of this ever changes.
#pragma once

#include <cstdint>
#include <string_view>

namespace pgk::engine {

// The engine's descriptors. It retires when the first is shut down, and exits when the second is
// closed at the other end.
constexpr int kListenerDescriptor = 3;
constexpr int kSupervisorDescriptor = 4;

// To the engine, at its start and at each reload. A limit of 0 is the engine's to choose.
struct Settings {
  uint64_t max_threads = 0;
  uint64_t max_memory = 0;
  uint64_t max_gpu_memory = 0;
  uint64_t gpu_set_aside_seconds = 0;

  void serialize(auto&& visit) {
    visit(max_threads, max_memory, max_gpu_memory, gpu_set_aside_seconds);
  }
};

// From the engine. Any other packet is a line for the server's log.
constexpr std::string_view kReadyNotice = "ready";
constexpr std::string_view kRetiringNotice = "retiring";
constexpr std::string_view kGpuFaultNotice = "gpu fault";
// Comes with a shared buffer, to be emptied if the engine dies.
constexpr std::string_view kBufferNotice = "buffer";

}  // namespace pgk::engine

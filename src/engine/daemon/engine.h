// What all connections share.
#pragma once

#include <filesystem>

#include "engine/daemon/activity.h"
#include "engine/daemon/gpu_service.h"
#include "engine/daemon/oom_score.h"
#include "engine/daemon/residents.h"
#include "engine/daemon/tokens.h"
#include "runtime/cores.h"

namespace pgk::engine {

// Memory that no call has needed for this long is given back.
constexpr auto kIdleTime = std::chrono::seconds(3);

struct Engine {
  std::filesystem::path program;  // where this one was, and its successor would be
  Cores cores;
  OomScore oom_score;
  Budget memory{kMaxMemory, [this](size_t used) { oom_score.follow(used); }};
  GpuService gpu;
  Tokens tokens;
  Residents residents{memory, gpu.memory};
  Activity activity;
  std::atomic<std::chrono::steady_clock::time_point> last_call{};
  // Another engine is to take over. This one takes no more calls, and ends after its last.
  std::atomic<bool> retiring = false;
};

}  // namespace pgk::engine

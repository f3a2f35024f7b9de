// The engine's one GPU: whether it can be used, whether a call should, and its memory.
#pragma once

#include <future>
#include <optional>

#include "engine/daemon/budget.h"
#include "engine/limits.h"
#include "engine/protocol/protocol.h"
#include "engine/protocol/supervision.h"
#include "runtime/gpu.h"

namespace pgk::engine {

struct Choice {
  bool gpu = false;
  std::string reason;
};

class GpuService {
 public:
  // Starts to open the GPU, unless it is set aside.
  void configure(const Settings& settings);

  // Fails if the request allows only a GPU and there is none. `check` is called while waiting.
  Choice choose(const Request& request, size_t threads, const std::function<void()>& check);
  DeviceRow describe(const std::function<void()>& check);
  GpuInfo wait_until_open(const std::function<void()>& check);
  // Whether it is open and usable, and not set aside.
  bool is_ready() const { return usable_ && !is_set_aside(); }

  // The lease goes back with the Gpu.
  std::shared_ptr<Gpu> borrow(Context& context, Budget::Lease lease);
  // Gives back what is kept for later calls.
  void rest();

  Budget memory{kMaxGpuMemory};

 private:
  using Clock = std::chrono::steady_clock;

  std::shared_future<GpuInfo> opening();
  bool is_set_aside() const { return Clock::now() < set_aside_until_.load(); }

  std::mutex mutex_;
  std::shared_future<GpuInfo> info_;
  Clock::time_point retry_at_;
  std::optional<std::string> last_failure_;
  size_t limit_setting_ = 0;
  size_t card_bytes_ = 0;
  std::atomic<Clock::time_point> set_aside_until_{};
  std::atomic<bool> usable_ = false;
  std::atomic<bool> used_ = false;
};

}  // namespace pgk::engine

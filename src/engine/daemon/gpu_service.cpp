#include "engine/daemon/gpu_service.h"

#include <cmath>

#include "engine/daemon/supervisor_link.h"

namespace pgk::engine {
namespace {

using namespace std::chrono_literals;

// A call does not wait for the GPU to open unless that saves it more than this.
constexpr double kOpeningSeconds = 0.3;
// Short work gains less from more cores: as measured, n times this much runs sqrt(n) times faster.
constexpr double kWorthSharingSeconds = 1.2e-3;
// A GPU that did not open may have been busy, or its driver not yet loaded.
constexpr auto kRetryDelay = 5s;
constexpr const char* kSetAside = "the GPU is set aside after repeated faults";
constexpr const char* kUnusable = "no usable GPU: ";

double on_cores(double seconds, size_t threads) {
  return seconds /
         std::clamp(std::sqrt(seconds / kWorthSharingSeconds), 1.0, static_cast<double>(threads));
}

}  // namespace

void GpuService::configure(const Settings& settings) {
  set_aside_until_ = Clock::now() + std::chrono::seconds(settings.gpu_set_aside_seconds);
  {
    const std::lock_guard lock(mutex_);
    limit_setting_ = settings.max_gpu_memory;
    memory.set_limit(gpu_memory_limit(limit_setting_, card_bytes_));
  }
  if (!is_set_aside()) opening();
}

std::shared_future<GpuInfo> GpuService::opening() {
  const std::lock_guard lock(mutex_);
  if (info_.valid() && Clock::now() < retry_at_) return info_;
  if (info_.valid() && info_.wait_for(0s) != std::future_status::ready) return info_;
  retry_at_ = Clock::time_point::max();
  return info_ = std::async(std::launch::async, [this] {
           const GpuInUse in_use;
           GpuInfo info = open_gpu();
           const std::lock_guard opened(mutex_);
           if (info.usable) {
             log("using the GPU " + info.name);
           } else {
             if (std::exchange(last_failure_, info.detail) != info.detail)
               log("using no GPU: " + info.detail);
             retry_at_ = Clock::now() + kRetryDelay;
           }
           card_bytes_ = info.memory_bytes;
           memory.set_limit(gpu_memory_limit(limit_setting_, card_bytes_));
           usable_ = info.usable;
           return info;
         });
}

GpuInfo GpuService::wait_until_open(const std::function<void()>& check) {
  const std::shared_future<GpuInfo> info = opening();
  while (info.wait_for(10ms) != std::future_status::ready) check();
  return info.get();
}

Choice GpuService::choose(const Request& request, size_t threads,
                          const std::function<void()>& check) {
  if (!request.may_use_gpu) return {false, "pg_kernels.device is cpu"};
  if (!request.may_use_cpu) {
    const GpuInfo info = wait_until_open(check);
    if (info.usable) return {true, "pg_kernels.device is gpu"};
    throw Error(sqlstate::kNotAvailable,
                "pg_kernels.device is gpu, but there is no usable GPU: " + info.detail, {},
                "Set pg_kernels.device to auto or cpu.");
  }
  if (is_set_aside()) return {false, kSetAside};

  const Estimate& estimate = request.estimate;
  const double saved = on_cores(estimate.cpu_seconds, threads) -
                       on_cores(estimate.gpu_host_seconds, threads) - estimate.gpu_seconds;
  if (saved < kOpeningSeconds && opening().wait_for(0s) != std::future_status::ready) {
    const std::lock_guard lock(mutex_);
    return {false, last_failure_ ? kUnusable + *last_failure_ : "the GPU is still being opened"};
  }
  const GpuInfo info = wait_until_open(check);
  if (!info.usable) return {false, kUnusable + info.detail};
  if (saved <= 0) return {false, "copying to the GPU would cost more than it saves"};
  if (estimate.gpu_memory.least > memory.limit())
    return {false, "too large for pg_kernels.max_gpu_memory"};
  return {true, "the GPU is faster for a call of this size"};
}

DeviceRow GpuService::describe(const std::function<void()>& check) {
  if (is_set_aside())
    return {.is_gpu = true, .detail = std::string(kSetAside) + "; see the server's log"};
  const GpuInfo info = wait_until_open(check);
  const std::string limit = "; calls may use " + std::to_string(memory.limit() / kMiB) + " MB";
  return {true, info.name, info.memory_bytes, info.usable,
          info.detail + (info.usable ? limit : "")};
}

std::shared_ptr<Gpu> GpuService::borrow(Context& context, Budget::Lease lease) {
  if constexpr (PGK_CUDA) {
    const GpuInUse in_use;
    used_ = true;
    std::shared_ptr<Gpu> gpu = borrow_gpu(context, lease.bytes());
    Gpu* const address = gpu.get();
    return {address, [this, gpu = std::move(gpu), lease = std::move(lease)](Gpu*) mutable {
              gpu.reset();
              trim_gpu_memory(memory.limit());
            }};
  }
  return nullptr;
}

void GpuService::rest() {
  if constexpr (PGK_CUDA) {
    if (used_) rest_gpu();
  }
}

}  // namespace pgk::engine

// Sets a GPU aside that keeps failing.
#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace pgk::engine {

class GpuFaults {
 public:
  using Clock = std::chrono::steady_clock;

  void record(Clock::time_point now) {
    std::erase_if(recent_, [&](Clock::time_point fault) { return now - fault > kPeriod; });
    recent_.push_back(now);
  }

  std::chrono::seconds set_aside_for(Clock::time_point now) const {
    if (recent_.size() < kTooMany) return {};
    return std::max(std::chrono::ceil<std::chrono::seconds>(recent_.back() + kPeriod - now), {});
  }

 private:
  static constexpr size_t kTooMany = 3;
  static constexpr std::chrono::minutes kPeriod{10};

  std::vector<Clock::time_point> recent_;
};

}  // namespace pgk::engine

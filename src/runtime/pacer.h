// Checks for a cancel by the work done, since one pair of long texts can take too long to wait for.
#pragma once

#include <cstddef>
#include <functional>
#include <utility>

namespace pgk {

class Pacer {
 public:
  explicit Pacer(std::function<void()> check) : check_(std::move(check)) {}

  // A step takes a few nanoseconds.
  void spend(size_t steps) {
    steps_ += steps;
    if (steps_ < kStepsPerCheck) return;
    steps_ = 0;
    check_();
  }

 private:
  static constexpr size_t kStepsPerCheck = 1 << 20;

  std::function<void()> check_;
  size_t steps_ = 0;
};

}  // namespace pgk

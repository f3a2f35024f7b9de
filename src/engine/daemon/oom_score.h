// Offers the engine to the out-of-memory killer first, but only while its death would free much.
// Under systemd's default policy any kill stops the whole server, so a needless one is not
// harmless.
#pragma once

#include <fstream>

#include "runtime/portable.h"

namespace pgk::engine {

class OomScore {
 public:
  OomScore() { std::ifstream(kFile) >> inherited_; }

  void follow(size_t bytes_held) {
    if ((bytes_held >= kMuchBytes) == raised_) return;
    raised_ = !raised_;
    std::ofstream(kFile) << (raised_ ? kHighest : inherited_);
  }

 private:
  static constexpr const char* kFile = "/proc/self/oom_score_adj";
  static constexpr size_t kMuchBytes = 128 * kMiB;
  static constexpr int kHighest = 1000;

  int inherited_ = 0;
  bool raised_ = false;
};

}  // namespace pgk::engine

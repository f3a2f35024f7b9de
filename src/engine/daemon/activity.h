// The calls in progress.
#pragma once

#include <list>
#include <mutex>

#include "engine/protocol/protocol.h"

namespace pgk::engine {

class Activity {
 public:
  static constexpr const char* kWaiting = "waiting";
  static constexpr const char* kRunning = "running";
  static constexpr const char* kReturning = "returning";

  // Listed for as long as it exists.
  class Listing {
   public:
    Listing(Activity& activity, int pid, const Request& request, const Context& context);
    ~Listing();

    std::atomic<bool> on_gpu = false;
    std::atomic<const char*> state = kWaiting;

   private:
    friend class Activity;
    Activity& activity_;
    const Context& context_;
    const CallRow fixed_;
    std::list<const Listing*>::iterator place_;
  };

  std::vector<CallRow> rows() const;
  size_t size() const;
  bool is_waiting(int pid) const;

 private:
  mutable std::mutex mutex_;
  std::list<const Listing*> listings_;
};

}  // namespace pgk::engine

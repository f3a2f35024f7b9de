// The names by which any connection finds prepared targets.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/daemon/shared_targets.h"

namespace pgk::engine {

// A token keeps nothing alive: it is good for as long as a session or the residents hold its
// targets.
class Tokens {
 public:
  void publish(const std::string& token, const std::shared_ptr<const SharedTargets>& targets) {
    const std::lock_guard lock(mutex_);
    erase_if(targets_, [](const auto& known) { return known.second.expired(); });
    targets_[token] = targets;
  }

  // Null if there are none.
  std::shared_ptr<const SharedTargets> find(const std::string& token) const {
    const std::lock_guard lock(mutex_);
    const auto found = targets_.find(token);
    return found == targets_.end() ? nullptr : found->second.lock();
  }

 private:
  mutable std::mutex mutex_;
  boost::unordered_flat_map<std::string, std::weak_ptr<const SharedTargets>> targets_;
};

}  // namespace pgk::engine

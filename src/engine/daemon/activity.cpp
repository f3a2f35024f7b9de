#include "engine/daemon/activity.h"

#include <chrono>

namespace pgk::engine {

Activity::Listing::Listing(Activity& activity, int pid, const Request& request,
                           const Context& context)
    : activity_(activity),
      context_(context),
      fixed_{.pid = pid,
             .role = request.role,
             .function = request.function,
             .started = std::chrono::system_clock::now().time_since_epoch() /
                        std::chrono::microseconds(1)} {
  const std::lock_guard lock(activity_.mutex_);
  place_ = activity_.listings_.insert(activity_.listings_.end(), this);
}

Activity::Listing::~Listing() {
  const std::lock_guard lock(activity_.mutex_);
  activity_.listings_.erase(place_);
}

std::vector<CallRow> Activity::rows() const {
  const std::lock_guard lock(mutex_);
  std::vector<CallRow> rows;
  for (const Listing* listing : listings_) {
    CallRow& row = rows.emplace_back(listing->fixed_);
    row.on_gpu = listing->on_gpu;
    row.state = listing->state;
    row.progress = listing->context_.progress();
  }
  return rows;
}

bool Activity::is_waiting(int pid) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(listings_, [&](const Listing* listing) {
    return listing->fixed_.pid == pid && listing->state.load() == std::string_view(kWaiting);
  });
}

size_t Activity::size() const {
  const std::lock_guard lock(mutex_);
  return listings_.size();
}

}  // namespace pgk::engine

#include "engine/daemon/activity.h"

#include <chrono>

namespace pgk::engine {

Activity::Entry::Entry(Activity& activity, int pid, const Request& request, const Context& context)
    : activity_(activity),
      context_(context),
      fixed_{.pid = pid,
             .role = request.role,
             .function = request.function,
             .started = std::chrono::system_clock::now().time_since_epoch() /
                        std::chrono::microseconds(1)} {
  const std::lock_guard lock(activity_.mutex_);
  place_ = activity_.entries_.insert(activity_.entries_.end(), this);
}

Activity::Entry::~Entry() {
  const std::lock_guard lock(activity_.mutex_);
  activity_.entries_.erase(place_);
}

std::vector<CallRow> Activity::rows() const {
  const std::lock_guard lock(mutex_);
  std::vector<CallRow> rows;
  for (const Entry* entry : entries_) {
    CallRow& row = rows.emplace_back(entry->fixed_);
    row.on_gpu = entry->on_gpu;
    row.state = entry->state;
    row.progress = entry->context_.progress();
  }
  return rows;
}

size_t Activity::size() const {
  const std::lock_guard lock(mutex_);
  return entries_.size();
}

}  // namespace pgk::engine

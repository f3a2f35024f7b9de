#include "engine/daemon/budget.h"

#include "engine/limits.h"

namespace pgk::engine {
namespace {

// A call is small if it needs no more than this part of the limit. One that could make do with
// less leaves twice as much free for small ones.
constexpr size_t kSmallPart = 16;
constexpr auto kCheckInterval = std::chrono::milliseconds(10);

}  // namespace

void Budget::set_limit(size_t bytes) {
  const std::lock_guard lock(mutex_);
  limit_ = bytes;
  changed_.notify_all();
}

void Budget::make_room(Need need) {
  while (need.least <= limit_ && used_ + need.least > limit_ && reclaim_()) {
  }
}

std::optional<Budget::Lease> Budget::grant(Need need, bool first_in_line) {
  const size_t free = limit_ - std::min<size_t>(limit_, used_);
  const size_t small = limit_ / kSmallPart;
  if (need.least > free || (!first_in_line && need.least > small)) return std::nullopt;
  const size_t spare = first_in_line ? free - std::min(free, 2 * small) : std::min(free, small);
  const size_t bytes = std::max(need.least, std::min(need.most, spare));
  watch_(used_ += bytes);
  return Lease(this, bytes);
}

std::optional<Budget::Lease> Budget::try_take(Need need) {
  make_room(need);
  const std::lock_guard lock(mutex_);
  return grant(need, line_.empty());
}

Budget::Lease Budget::take(Need need, const std::function<void()>& check) {
  make_room(need);
  std::unique_lock lock(mutex_);
  const auto place = line_.insert(line_.end(), need);
  const auto leave = [&](void* /*unused*/) {
    line_.erase(place);
    waiting_ = line_.size();
    changed_.notify_all();
  };
  const std::unique_ptr<void, decltype(leave)> leaver(this, leave);
  for (;;) {
    if (need.least > limit_) throw over_limit(setting_, need.least, limit_);
    if (auto lease = grant(need, place == line_.begin())) return std::move(*lease);
    waiting_ = line_.size();
    check();
    changed_.wait_for(lock, kCheckInterval);
    lock.unlock();
    make_room(need);
    lock.lock();
  }
}

size_t Budget::resize(size_t held, Need need) {
  const std::lock_guard lock(mutex_);
  const size_t others = used_ - held;
  const size_t spare = limit_ - std::min<size_t>(limit_, others + 2 * (limit_ / kSmallPart));
  const size_t bytes = std::max(need.least, line_.empty() ? std::min(need.most, spare) : 0);
  watch_(used_ = others + bytes);
  if (bytes < held) changed_.notify_all();
  return bytes;
}

void Budget::give_back(size_t bytes) {
  const std::lock_guard lock(mutex_);
  watch_(used_ -= bytes);
  changed_.notify_all();
}

}  // namespace pgk::engine

#include "engine/daemon/residents.h"

namespace pgk::engine {
namespace {

constexpr size_t kMostMisses = 4 * Residents::kMostResidents;

}  // namespace

// A resident that a call is using would free nothing now.
Residents::Residents(Budget& memory, Budget& gpu_memory)
    : memory_(memory), gpu_memory_(gpu_memory) {
  memory_.set_reclaim(
      [this] { return drop_one([](const Held& held) { return held.resident.use_count() == 1; }); });
  gpu_memory_.set_reclaim([this] {
    return drop_one([](const Held& held) {
      return held.resident.use_count() == 1 && held.resident->gpu_bytes() > 0;
    });
  });
}

void Residents::move_out(List::iterator place, List& dropped) {
  bytes_ -= place->resident->bytes();
  by_name_.erase(place->resident->name.bytes);
  dropped.splice(dropped.end(), held_, place);
}

template <class Eligible>
bool Residents::drop_one(const Eligible& eligible) {
  List dropped;  // destroyed after the lock is released
  const std::lock_guard lock(mutex_);
  const auto place = std::ranges::find_if(held_, eligible);
  if (place == held_.end()) return false;
  move_out(place, dropped);
  return true;
}

std::shared_ptr<const Resident> Residents::find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second->resident;
}

void Residents::count_hit(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return;
  ++found->second->hits;
  found->second->last_used = Clock::now();
  held_.splice(held_.end(), held_, found->second);
}

Missing Residents::count_miss(const std::string& name, Invitation& invitation) {
  const std::lock_guard lock(mutex_);
  const size_t hash = std::hash<std::string>()(name);
  if (miss_order_.size() == kMostMisses && !misses_.contains(hash)) {
    misses_.erase(miss_order_.front());
    miss_order_.pop_front();
  }
  const Clock::time_point now = Clock::now();
  const auto [place, is_first] = misses_.try_emplace(hash, Miss{now});
  if (is_first) miss_order_.push_back(hash);
  Miss& miss = place->second;
  const Clock::time_point before = std::exchange(miss.last, now);
  const bool was_used = by_name_.contains(name) || (!is_first && now - before < kIdleLimit);
  if (!was_used || !miss.invitation.expired()) return {};
  miss.invitation = invitation = std::make_shared<char>();
  return {room_for_one_last_used(before)};
}

// A newcomer displaces only those that have not been used since it last was. Otherwise arrays that
// are used in turn, and do not all fit, would each be prepared and dropped before their next use.
size_t Residents::room_for_one_last_used(Clock::time_point then) const {
  size_t needed = memory_.used();
  size_t staying = held_.size();
  for (auto held = held_.begin(); held != held_.end() && held->last_used < then; ++held) {
    needed -= std::min(needed, held->resident->bytes());
    --staying;
  }
  const size_t limit = resident_limit(memory_);
  return staying >= kMostResidents ? 0 : limit - std::min(limit, needed);
}

void Residents::add(std::shared_ptr<const Resident> resident) {
  List added{{std::move(resident), Clock::now()}};
  List dropped;
  const std::lock_guard lock(mutex_);
  const Resident& newcomer = *added.front().resident;
  if (const auto twin = by_name_.find(newcomer.name.bytes); twin != by_name_.end()) {
    added.front().hits = twin->second->hits;
    move_out(twin->second, dropped);
  }
  by_name_.emplace(newcomer.name.bytes, added.begin());
  held_.splice(held_.end(), added);
  bytes_ += newcomer.bytes();
  while (held_.size() > kMostResidents || bytes_ > resident_limit(memory_))
    move_out(held_.begin(), dropped);
}

// Those in use go too: a call that waits would otherwise never get the memory of a popular one.
bool Residents::tidy(Clock::time_point now) {
  const auto is_due = [&](const Held& held) {
    return now - held.last_used > kIdleLimit || bytes_ > resident_limit(memory_);
  };
  bool any = false;
  while (drop_one(is_due)) any = true;
  // One at a time, so that the calls that wait can start before more is dropped than they need.
  if (memory_.is_short()) any |= drop_one([](const Held& /*held*/) { return true; });
  if (gpu_memory_.is_short())
    any |= drop_one([](const Held& held) { return held.resident->gpu_bytes() > 0; });
  return any;
}

std::vector<ResidentRow> Residents::rows() const {
  using std::chrono::system_clock;
  const std::lock_guard lock(mutex_);
  std::vector<ResidentRow> rows;
  for (const auto& [resident, last_used, hits] : held_) {
    const auto since_1970 = system_clock::now().time_since_epoch() - (Clock::now() - last_used);
    ResidentRow row{.database = resident->name.database,
                    .toast_relations = resident->name.toast_relations,
                    .bytes = resident->bytes(),
                    .hits = hits,
                    .last_used = since_1970 / std::chrono::microseconds(1)};
    rows.push_back(row);
    row.on_gpu = true;
    row.bytes = resident->gpu_bytes();
    if (row.bytes > 0) rows.push_back(row);
  }
  return rows;
}

}  // namespace pgk::engine

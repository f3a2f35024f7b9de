// Which residents the engine keeps, and for how long.
//
// A name stands for values that never change, so a resident is never out of date: when its row is
// updated, nobody asks for it any more. A call that is using one shares its ownership, so any of
// them can be dropped at any time.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <chrono>
#include <deque>

#include "engine/daemon/resident.h"

namespace pgk::engine {

class Residents {
 public:
  using Clock = std::chrono::steady_clock;
  // While one exists, no other backend is invited to send the same arrays.
  using Invitation = std::shared_ptr<const void>;

  static constexpr auto kIdleLimit = std::chrono::minutes(10);
  static constexpr size_t kMostResidents = 4096;

  // They give way to the calls of both budgets.
  Residents(Budget& memory, Budget& gpu_memory);

  // Null if there is none.
  std::shared_ptr<const Resident> find(const std::string& name) const;
  void count_hit(const std::string& name);
  // Notes a use that no resident served. From the second on, says how much memory one may take.
  Missing count_miss(const std::string& name, Invitation& invitation);
  // It replaces any of the same name.
  void add(std::shared_ptr<const Resident> resident);

  // Drops those that have been idle too long, or whose memory is wanted. False if there were none.
  bool tidy(Clock::time_point now = Clock::now());
  std::vector<ResidentRow> rows() const;

 private:
  struct Held {
    std::shared_ptr<const Resident> resident;
    Clock::time_point last_used;
    uint64_t hits = 0;
  };
  using List = std::list<Held>;

  struct Miss {
    Clock::time_point last;
    std::weak_ptr<const void> invitation;
  };

  size_t room_for_one_last_used(Clock::time_point then) const;
  // Drops the least recently used of those that are `eligible`, if there is one.
  template <class Eligible>
  bool drop_one(const Eligible& eligible);
  void move_out(List::iterator place, List& dropped);

  Budget& memory_;
  Budget& gpu_memory_;
  mutable std::mutex mutex_;
  List held_;  // least recently used first
  boost::unordered_flat_map<std::string_view, List::iterator> by_name_;
  size_t bytes_ = 0;
  // By the name's hash: a collision only invites arrays one use early.
  boost::unordered_flat_map<size_t, Miss> misses_;
  std::deque<size_t> miss_order_;  // oldest first
};

}  // namespace pgk::engine

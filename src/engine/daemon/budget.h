// Shares a limited amount of memory among calls.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <utility>

#include "runtime/estimate.h"

namespace pgk::engine {

// Calls wait in order, but a small one goes ahead of them if it fits.
class Budget {
 public:
  class Lease {
   public:
    Lease() = default;
    Lease(Lease&& other) noexcept
        : budget_(other.budget_), bytes_(std::exchange(other.bytes_, 0)) {}
    Lease& operator=(Lease other) noexcept {
      std::swap(budget_, other.budget_);
      std::swap(bytes_, other.bytes_);
      return *this;
    }
    ~Lease() {
      if (bytes_ > 0) budget_->give_back(bytes_);
    }

    size_t bytes() const { return bytes_; }
    // Never waits. It takes `least` even past the limit, and more only if no call is waiting.
    size_t resize(Need need) { return bytes_ = budget_->resize(bytes_, need); }
    Lease split_off(size_t bytes) {
      bytes_ -= bytes;
      return {budget_, bytes};
    }

   private:
    friend class Budget;
    Lease(Budget* budget, size_t bytes) : budget_(budget), bytes_(bytes) {}

    Budget* budget_ = nullptr;
    size_t bytes_ = 0;
  };

  // `setting` names the limit in errors. `watch` is told the bytes in use whenever they change.
  explicit Budget(
      const char* setting, std::function<void(size_t)> watch = [](size_t) {})
      : setting_(setting), watch_(std::move(watch)) {}

  void set_limit(size_t bytes);
  // Before a call is refused or waits, `reclaim` is called to free memory that is only kept for
  // later, until it returns false. Set it before the first call.
  void set_reclaim(std::function<bool()> reclaim) { reclaim_ = std::move(reclaim); }
  const char* setting() const { return setting_; }
  size_t limit() const { return limit_; }
  size_t used() const { return used_; }
  // Whether memory that is only kept for later should be given back.
  bool is_short() const { return waiting_ > 0 || used_ > limit_; }

  std::optional<Lease> try_take(Need need);
  // Waits, calling `check` every few milliseconds. Fails at once if the need can never be met.
  Lease take(Need need, const std::function<void()>& check);

 private:
  void make_room(Need need);
  std::optional<Lease> grant(Need need, bool first_in_line);
  size_t resize(size_t held, Need need);
  void give_back(size_t bytes);

  const char* setting_;
  std::function<void(size_t)> watch_;
  std::function<bool()> reclaim_ = [] { return false; };
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Need> line_;
  std::atomic<size_t> limit_ = 0;
  std::atomic<size_t> used_ = 0;
  std::atomic<size_t> waiting_ = 0;
};

// Residents leave the rest to calls, most of which are faster with more than the least they need.
inline size_t resident_limit(const Budget& budget) { return budget.limit() / 4 * 3; }

}  // namespace pgk::engine

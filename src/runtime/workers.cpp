#include "runtime/workers.h"

#include <chrono>

#include "runtime/allowed_cores.h"

namespace pgk {
namespace {

using Clock = std::chrono::steady_clock;

// A job's loops follow each other closely, and waking a sleeping core takes longer than many do.
constexpr auto kSpin = std::chrono::microseconds(300);

}  // namespace

Workers::Workers() : threads_(allowed_cores()) {
  for (std::jthread& thread : threads_) thread = std::jthread([this] { work(); });
}

Workers::~Workers() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  wake_.notify_all();
}

void Workers::enqueue(std::function<void()> task) {
  {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    ++unclaimed_;
  }
  wake_if_needed();
}

void Workers::wake_if_needed() {
  if (unclaimed_ > spinning_) wake_.notify_one();
}

bool Workers::claim() {
  size_t unclaimed = unclaimed_;
  while (unclaimed > 0 && !unclaimed_.compare_exchange_weak(unclaimed, unclaimed - 1)) {
  }
  return unclaimed > 0;
}

// Only the thread that claims a task takes the lock; all of them at once would fall asleep on it.
bool Workers::spin_to_claim() {
  ++spinning_;
  bool claimed = claim();
  for (const auto end = Clock::now() + kSpin; !claimed && Clock::now() < end; claimed = claim())
    std::this_thread::yield();
  --spinning_;
  if (claimed) wake_if_needed();
  return claimed;
}

void Workers::work() {
  for (bool claimed = false;; claimed = spin_to_claim()) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [&] { return (claimed = claimed || claim()) || stopping_; });
    if (!claimed) return;
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace pgk

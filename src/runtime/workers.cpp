#include "runtime/workers.h"

#include <sched.h>

#include <chrono>

namespace pgk {
namespace {

using Clock = std::chrono::steady_clock;

// A job's loops follow each other closely, and waking a sleeping core takes longer than many do.
constexpr auto kSpin = std::chrono::microseconds(300);

size_t allowed_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                             : std::thread::hardware_concurrency();
}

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
  std::unique_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  const bool needs_sleeper = ++queued_ > spinning_;
  lock.unlock();
  if (needs_sleeper) wake_.notify_one();
}

void Workers::work() {
  for (std::unique_lock lock(mutex_);;) {
    wake_.wait(lock, [&] { return stopping_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    --queued_;
    lock.unlock();
    task();
    task = nullptr;

    lock.lock();
    for (const auto end = Clock::now() + kSpin; tasks_.empty() && Clock::now() < end;) {
      ++spinning_;
      lock.unlock();
      while (queued_ == 0 && Clock::now() < end) std::this_thread::yield();
      lock.lock();
      --spinning_;
    }
  }
}

}  // namespace pgk

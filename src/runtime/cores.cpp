#include "runtime/cores.h"

#include <chrono>
#include <memory>
#include <utility>

namespace pgk {
namespace {

using Clock = std::chrono::steady_clock;

// How long a thread keeps a core that another is waiting for.
constexpr auto kTurn = std::chrono::milliseconds(1);
thread_local Clock::time_point turn_start;

}  // namespace

void Cores::set_limit(size_t limit) {
  const std::lock_guard lock(mutex_);
  const size_t available = workers_.size();
  limit_ = limit == 0 ? available : std::min(limit, available);
  hand_over();
}

void Cores::acquire() {
  std::unique_lock lock(mutex_);
  Waiter waiter;
  queue_.push_back(&waiter);
  hand_over();
  waiter.wake.wait(lock, [&] { return waiter.served; });
  turn_start = Clock::now();
}

bool Cores::try_acquire() {
  const std::lock_guard lock(mutex_);
  if (!has_free()) return false;
  ++busy_;
  return true;
}

void Cores::release() {
  const std::lock_guard lock(mutex_);
  --busy_;
  hand_over();
}

void Cores::hand_over() {
  for (; !queue_.empty() && busy_ < limit_; queue_.pop_front()) {
    ++busy_;
    queue_.front()->served = true;
    queue_.front()->wake.notify_one();
  }
  waiting_ = queue_.size();
}

// One for_each. Its owner waits only for helpers that have begun, so one that starts late
// finds nothing to do and touches neither the task nor the context.
class SharedContext::Loop : public std::enable_shared_from_this<Loop> {
 public:
  Loop(SharedContext& context, size_t count, const std::function<void(size_t)>& task)
      : context_(context), cores_(context.cores_), count_(count), task_(task) {}

  void run() {
    context_.loop_ = this;
    work([] { return true; });
    std::unique_lock lock(mutex_);
    closed_ = true;
    for (; helpers_ > working_; --helpers_) cores_.release();
    if (working_ > 0) {
      // A helper that has yielded its core may need this one to finish.
      cores_.release();
      done_.wait(lock, [&] { return working_ == 0; });
      cores_.acquire();
    }
    context_.loop_ = nullptr;
    if (failure_) std::rethrow_exception(failure_);
  }

  // Puts free cores to work on the tasks that nobody has begun.
  void recruit() {
    const auto wanted = [&] {
      return helpers_ + 1 < cores_.fair_share() && next_ + helpers_ - working_ < count_ &&
             cores_.has_free();
    };
    while (wanted()) {
      const std::lock_guard lock(mutex_);
      if (closed_ || !wanted() || !cores_.try_acquire()) return;
      ++helpers_;
      cores_.workers_.enqueue([loop = shared_from_this()] { loop->help(); });
    }
  }

 private:
  void help() {
    std::unique_lock lock(mutex_);
    if (closed_) return;
    ++working_;
    lock.unlock();
    turn_start = Clock::now();
    work([&] { return !cores_.wanted() && helpers_ < cores_.fair_share(); });
    lock.lock();
    --helpers_;
    cores_.release();
    if (--working_ == 0) done_.notify_one();
  }

  template <class Stay>
  void work(const Stay& stay) {
    try {
      while (stay()) {
        const size_t index = next_++;
        if (index >= count_) break;
        context_.check();
        task_(index);
      }
    } catch (...) {
      next_ = count_;
      const std::lock_guard lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
    }
  }

  SharedContext& context_;
  Cores& cores_;
  const size_t count_;
  const std::function<void(size_t)>& task_;
  std::atomic<size_t> next_ = 0;
  std::atomic<size_t> helpers_ = 0;  // each holds a core
  std::atomic<size_t> working_ = 0;  // those that have begun

  std::mutex mutex_;
  std::condition_variable done_;

  bool closed_ = false;
  std::exception_ptr failure_;
};

SharedContext::SharedContext(Cores& cores, std::function<void()> throw_if_stopped)
    : cores_(cores), throw_if_stopped_(std::move(throw_if_stopped)) {
  resume();
}

SharedContext::~SharedContext() { pause(); }

void SharedContext::resume() {
  if (std::exchange(has_core_, true)) return;
  ++cores_.jobs_;
  cores_.acquire();
}

void SharedContext::pause() {
  if (!std::exchange(has_core_, false)) return;
  --cores_.jobs_;
  cores_.release();
}

void SharedContext::check() {
  throw_if_stopped_();
  if (loop_ != nullptr) loop_->recruit();
  if (cores_.wanted() && Clock::now() - turn_start > kTurn) {
    cores_.release();
    cores_.acquire();
  }
}

void SharedContext::for_each(size_t count, const std::function<void(size_t)>& task) {
  if (count > 0) std::make_shared<Loop>(*this, count, task)->run();
}

}  // namespace pgk

// The cores that all jobs share.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "runtime/context.h"
#include "runtime/workers.h"

namespace pgk {

// A thread computes only while it holds one of `limit` cores. Each job's own thread takes turns
// at them with the others; cores that are left over go to helpers, in equal shares.
class Cores {
 public:
  Cores() { set_limit(0); }

  // 0, or more than there are, means all that this process may use.
  void set_limit(size_t limit);
  size_t limit() const { return limit_; }

 private:
  friend class SharedContext;

  void acquire();
  bool try_acquire();
  void release();
  void hand_over();
  bool has_free() const { return busy_ < limit_; }
  bool wanted() const { return waiting_ > 0 || busy_ > limit_; }
  size_t fair_share() const { return ceil_div(limit_, std::max<size_t>(jobs_, 1)); }

  struct Waiter {
    std::condition_variable wake;
    bool served = false;
  };
  std::mutex mutex_;
  std::deque<Waiter*> queue_;
  std::atomic<size_t> limit_ = 1;
  std::atomic<size_t> busy_ = 0;
  std::atomic<size_t> waiting_ = 0;
  std::atomic<size_t> jobs_ = 0;
  Workers workers_;
};

// One job's use of the cores. The thread that makes it holds a core until it pauses or ends.
class SharedContext : public Context {
 public:
  // `throw_if_stopped` is called from any of the job's threads.
  SharedContext(Cores& cores, std::function<void()> throw_if_stopped);
  ~SharedContext() override;

  void check() override;
  void for_each(size_t count, const std::function<void(size_t)>& task) override;
  size_t threads() const override { return cores_.limit(); }

  // Give up the job's core while it waits for something else, and wait for one again. Another
  // thread may be the one to resume.
  void pause();
  void resume();

 private:
  class Loop;

  Cores& cores_;
  std::function<void()> throw_if_stopped_;
  bool has_core_ = false;
  Loop* loop_ = nullptr;  // the for_each in progress
};

}  // namespace pgk

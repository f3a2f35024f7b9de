// Threads that run whatever they are handed. Cores decides how many of them may compute.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace pgk {

class Workers {
 public:
  // One for each core that this process may run on.
  Workers();
  ~Workers();

  size_t size() const { return threads_.size(); }
  // The task must not throw.
  void enqueue(std::function<void()> task);

 private:
  void wake_if_needed();
  bool claim();
  bool spin_to_claim();
  void work();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  std::atomic<size_t> unclaimed_ = 0;
  std::atomic<size_t> spinning_ = 0;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace pgk

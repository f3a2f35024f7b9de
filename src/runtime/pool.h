// Things that are costly to make, lent to one user at a time and kept for the next.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace pgk {

template <class T>
class Pool {
 public:
  explicit Pool(size_t limit) : limit_(limit) {}

  // Null while `limit` of them are out. The last copy of the pointer gives it back.
  std::shared_ptr<T> try_borrow() {
    const std::lock_guard lock(mutex_);
    for (const std::unique_ptr<Item>& item : items_) {
      if (!item->lent) return lend(*item);
    }
    if (items_.size() == limit_) return nullptr;
    return lend(*items_.emplace_back(std::make_unique<Item>()));
  }

  // Of those that are not lent, destroys all but one.
  void trim() {
    std::vector<std::unique_ptr<Item>> spare;  // destroyed after the lock is released
    const std::lock_guard lock(mutex_);
    bool kept_one = false;
    for (std::unique_ptr<Item>& item : items_) {
      if (!item->lent && std::exchange(kept_one, true)) spare.push_back(std::move(item));
    }
    std::erase(items_, nullptr);
  }

 private:
  struct Item {
    T value;
    std::atomic<bool> lent = false;
  };

  static std::shared_ptr<T> lend(Item& item) {
    item.lent = true;
    return {&item.value, [&item](T*) { item.lent = false; }};
  }

  const size_t limit_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Item>> items_;
};

}  // namespace pgk

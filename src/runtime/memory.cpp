#include "runtime/memory.h"

namespace pgk {

void Memory::admit(size_t share, Resize resize) {
  share_ = admitted_ = share;
  resize_ = std::move(resize);
  is_counted_ = true;
}

size_t Memory::room(size_t wanted) {
  const size_t used = used_;
  if (resize_) {
    const std::lock_guard lock(resizing_);
    share_ = resize_({std::max(admitted_, used), std::max(admitted_, used + wanted)});
  }
  return std::min(wanted, share_ - std::min<size_t>(share_, used));
}

void Memory::count(size_t bytes) {
  const size_t used = used_ += bytes;
  for (size_t peak = peak_; peak < used && !peak_.compare_exchange_weak(peak, used);) {
  }
  if (used <= share_ || !resize_) return;
  const std::lock_guard lock(resizing_);
  if (used > share_) share_ = resize_({used, used});
}

void* Memory::do_allocate(size_t bytes, size_t alignment) {
  void* const block = std::pmr::new_delete_resource()->allocate(bytes, alignment);
  take(bytes);
  return block;
}

void Memory::do_deallocate(void* block, size_t bytes, size_t alignment) {
  std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  give_back(bytes);
}

}  // namespace pgk

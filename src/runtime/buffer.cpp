#include "runtime/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <new>

namespace pgk {
namespace {

constexpr size_t kCacheLine = 64;
constexpr size_t kHugePage = 2 * kMiB;

std::byte* align_up(void* address, size_t alignment) {
  return static_cast<std::byte*>(address) + (-reinterpret_cast<uintptr_t>(address) % alignment);
}

}  // namespace

void prefer_huge_pages(void* start, size_t bytes) {
  if (bytes < kHugePage) return;
  // Advice on a part would split the block's mapping, which realloc could then not move as a whole.
  const size_t into_page = reinterpret_cast<uintptr_t>(start) % getpagesize();
  // Only advice: it may fail.
  madvise(static_cast<std::byte*>(start) - into_page, into_page + bytes, MADV_HUGEPAGE);
}

Allocation::Allocation(Memory& memory, size_t bytes) {
  if (bytes == 0) return;
  block_ = {std::calloc(bytes + kCacheLine, 1), Free{&memory, bytes}};
  if (!block_) throw std::bad_alloc();
  memory.take(bytes);
  prefer_huge_pages(block_.get(), bytes);
}

void Allocation::Free::operator()(void* block) const {
  std::free(block);
  memory->give_back(bytes);
}

void* Allocation::start() const { return block_ ? align_up(block_.get(), kCacheLine) : nullptr; }

}  // namespace pgk

#include "runtime/buffer.h"

#include <sys/mman.h>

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
  std::byte* const first = align_up(start, kHugePage);
  const size_t whole = (static_cast<std::byte*>(start) + bytes - first) / kHugePage * kHugePage;
  madvise(first, whole, MADV_HUGEPAGE);  // only advice: it may fail
}

Allocation::Allocation(size_t bytes) {
  if (bytes == 0) return;
  block_.reset(std::calloc(bytes + kCacheLine, 1));
  if (!block_) throw std::bad_alloc();
  prefer_huge_pages(block_.get(), bytes);
}

void* Allocation::start() const { return block_ ? align_up(block_.get(), kCacheLine) : nullptr; }

}  // namespace pgk

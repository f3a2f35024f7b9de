// Up to 8 MB of bytes, on pages that need not be neighbours.
//
// The root page holds the size, the other pages' blocks, and the first kInRoot bytes.
#pragma once

#include <vector>

#include "index/pages.h"

namespace pgk::index {

class Blob {
 public:
  static constexpr size_t kInRoot = 4096;
  static constexpr size_t kMaxSize =
      kInRoot + (kPageBytes - kInRoot - sizeof(uint32_t)) / sizeof(Block) * kPageBytes;

  // Returns the root.
  static Block write(Pages& pages, Owner owner, Bytes content);
  // The first offset from this one on that begins a page.
  static size_t page_start_from(size_t offset) {
    return kInRoot + round_up(offset - std::min(offset, kInRoot), kPageBytes);
  }

  Blob(Pages& pages, Owner owner, Block root);

  size_t size() const { return size_; }
  void append_blocks(std::vector<Block>& blocks) const;

  template <class T>
  void read(size_t offset, std::span<T> out) const {
    read_bytes(offset, writable(out));
  }
  template <class T>
  std::vector<T> read_items(size_t offset, size_t count) const {
    expect_inside(offset, count * sizeof(T));
    std::vector<T> items(count);
    read(offset, std::span(items));
    return items;
  }
  void overwrite(size_t offset, Bytes bytes) const;

 private:
  void expect_inside(size_t offset, size_t size) const {
    expect(offset + size <= size_, "A segment refers to bytes that it does not have.");
  }
  void read_bytes(size_t offset, std::span<uint8_t> out) const;
  template <class Byte, class Use>
  void for_pages(size_t offset, std::span<Byte> bytes, const Use& use) const;

  Pages* pages_;
  Owner owner_;
  Block root_;
  uint32_t size_ = 0;
  std::vector<Block> blocks_;
};

}  // namespace pgk::index

#include "index/blob.h"

namespace pgk::index {

Block Blob::write(Pages& pages, Owner owner, Bytes content) {
  if (content.size() > kMaxSize) throw Error(sqlstate::kLimitExceeded, "the index is too large");
  std::vector<uint32_t> numbers{static_cast<uint32_t>(content.size())};
  for (size_t at = kInRoot; at < content.size(); at += kPageBytes)
    numbers.push_back(
        pages.add(owner, content.subspan(at, std::min(kPageBytes, content.size() - at))));
  const Bytes map = raw(std::span(numbers));
  std::vector<uint8_t> root(map.size() + std::min(kInRoot, content.size()));
  std::copy_n(content.begin(), root.size() - map.size(), std::ranges::copy(map, root.begin()).out);
  return pages.add(owner, root);
}

Blob::Blob(Pages& pages, Owner owner, Block root) : pages_(&pages), owner_(owner), root_(root) {
  pages.read(owner, root, 0, writable(std::span(&size_, 1)));
  expect(size_ <= kMaxSize, "A part of a segment is too large.");
  if (size_ <= kInRoot) return;
  blocks_.resize(ceil_div(size_ - kInRoot, kPageBytes));
  pages.read(owner, root, sizeof(size_), writable(std::span(blocks_)));
}

void Blob::append_blocks(std::vector<Block>& blocks) const {
  blocks.insert(blocks.end(), blocks_.begin(), blocks_.end());
  blocks.push_back(root_);
}

// Calls use(block, offset in it, part of the bytes).
template <class Byte, class Use>
void Blob::for_pages(size_t offset, std::span<Byte> bytes, const Use& use) const {
  expect_inside(offset, bytes.size());
  while (!bytes.empty()) {
    const size_t size = std::min(bytes.size(), page_start_from(offset + 1) - offset);
    if (offset < kInRoot) {
      use(root_, sizeof(size_) + sizeof(Block) * blocks_.size() + offset, bytes.first(size));
    } else {
      use(blocks_[(offset - kInRoot) / kPageBytes], (offset - kInRoot) % kPageBytes,
          bytes.first(size));
    }
    offset += size;
    bytes = bytes.subspan(size);
  }
}

void Blob::read_bytes(size_t offset, std::span<uint8_t> out) const {
  for_pages(offset, out, [&](Block block, size_t at, std::span<uint8_t> part) {
    pages_->read(owner_, block, at, part);
  });
}

void Blob::overwrite(size_t offset, Bytes bytes) const {
  for_pages(offset, bytes,
            [&](Block block, size_t at, Bytes part) { pages_->write(owner_, block, at, part); });
}

}  // namespace pgk::index

#include "index/pending.h"

namespace pgk::index {
namespace {

constexpr size_t kBytesInPage = kPageBytes - sizeof(Block);

}  // namespace

bool is_due_for_merge(const PendingList& list) {
  // Short of two pages, so that the last row seldom begins a third.
  constexpr size_t kEnoughBytes = 16000;
  constexpr size_t kEnoughRows = 64;
  return list.bytes >= (list.rows >= kEnoughRows ? kEnoughBytes : 16 * kEnoughBytes);
}

void append_pending(Pages& pages, PendingList& list, Bytes encoded) {
  while (!encoded.empty()) {
    const size_t used = list.bytes % kBytesInPage;
    const Bytes part = encoded.first(std::min(encoded.size(), kBytesInPage - used));
    if (used == 0) list.last = pages.add(list.owner, raw_item(list.last));
    pages.write(list.owner, list.last, sizeof(Block) + used, part);
    list.bytes += part.size();
    encoded = encoded.subspan(part.size());
  }
  ++list.rows;
}

PendingEntries::PendingEntries(Pages& pages, const PendingList& list) : bytes_(list.bytes) {
  Block block = list.last;
  for (size_t end = bytes_.size(); end > 0;) {
    const size_t start = (end - 1) / kBytesInPage * kBytesInPage;
    blocks_.push_back(block);
    pages.read(list.owner, blocks_.back(), 0, writable(std::span(&block, 1)));
    pages.read(list.owner, blocks_.back(), sizeof(Block),
               std::span(bytes_).subspan(start, end - start));
    end = start;
  }
  entries_.reserve(std::min<size_t>(list.rows, list.bytes));
  for (Bytes rest = bytes_; !rest.empty();) entries_.push_back(Entry::take_from(rest));
  expect(entries_.size() == list.rows, "A pending list has the wrong number of rows.");
}

}  // namespace pgk::index

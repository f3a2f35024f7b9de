// A pending list: encoded entries in the order of their coming, on a chain of pages.
//
// Only the meta page says how many of the bytes count, so a row that a crash cut short was never
// there.
#pragma once

#include <vector>

#include "index/entry.h"

namespace pgk::index {

// Every scan scores all of a list, and a segment of a few rows is mostly overhead.
bool is_due_for_merge(const PendingList& list);

inline bool has_room(const PendingList& list, Bytes encoded) {
  return list.bytes + encoded.size() <= kMaxPendingBytes;
}
// The caller then stores the list's new state.
void append_pending(Pages& pages, PendingList& list, Bytes encoded);

// A copy of a list.
class PendingEntries {
 public:
  PendingEntries(Pages& pages, const PendingList& list);
  PendingEntries(PendingEntries&&) = default;

  std::span<Entry> entries() { return entries_; }
  std::span<const Entry> entries() const { return entries_; }
  std::span<const Block> blocks() const { return blocks_; }

 private:
  std::vector<uint8_t> bytes_;
  std::vector<Entry> entries_;
  std::vector<Block> blocks_;
};

}  // namespace pgk::index

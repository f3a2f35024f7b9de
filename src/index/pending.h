// A pending list: encoded postings in the order of their coming, on a chain of pages.
//
// Only the meta page says how many of the bytes count, so a row that a crash cut short was never
// there.
#pragma once

#include <functional>
#include <vector>

#include "index/posting.h"

namespace pgk::index {

// Every scan scores all of a list, and a segment of a few rows is mostly overhead.
bool is_due_for_merge(const PendingList& list);

inline bool has_room(const PendingList& list, Bytes encoded) {
  return list.bytes + encoded.size() <= kMaxPendingBytes;
}
// The caller then stores the list's new state.
void append_pending(Pages& pages, PendingList& list, Bytes encoded);

// A copy of a list, without the rows that are cleared.
class PendingPostings {
 public:
  PendingPostings(Pages& pages, const PendingList& list);
  PendingPostings(PendingPostings&&) = default;

  std::span<Posting> postings() { return postings_; }
  std::span<const Posting> postings() const { return postings_; }
  std::span<const Block> blocks() const { return blocks_; }

  // Clears rows in the list itself, which nobody may merge meanwhile, and not in this copy.
  // clear(rows) sets the item of each dead row to 0.
  void clear_rows(Pages& pages, const std::function<void(std::span<Row>)>& clear) const;

 private:
  Owner owner_;
  std::vector<uint8_t> bytes_;
  std::vector<Posting> postings_;
  std::vector<Block> blocks_;     // last first
  std::vector<uint32_t> starts_;  // of their bytes
};

}  // namespace pgk::index

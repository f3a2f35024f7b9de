// What an index had at one moment: its meta page, its segments, and copies of its pending lists.
#pragma once

#include "index/pending.h"
#include "index/shelf.h"

namespace pgk::index {

class Contents {
 public:
  // Begins again if a merge takes a list or the shelf away meanwhile.
  Contents(Pages& pages, Kind kind) {
    while (true) {
      try {
        meta_ = read_meta(pages, kind);
        segments_ = all_segments(pages, meta_);
        pending_.clear();
        for (const PendingList& list : {meta_.open, meta_.sealed})
          pending_.emplace_back(pages, list);
        return;
      } catch (const PageReused&) {
      }
    }
  }

  const Meta& meta() const { return meta_; }
  const Segments& segments() const { return segments_; }

  // Neither has the rows that VACUUM has cleared.
  template <class Use>
  void for_pending(const Use& use) const {
    for (const PendingPostings& list : pending_) std::ranges::for_each(list.postings(), use);
  }
  uint64_t live_rows() const {
    uint64_t rows = 0;
    for (const PendingPostings& list : pending_) rows += list.postings().size();
    for (const Segment& segment : segments_) rows += segment.rows - segment.dead_rows;
    return rows;
  }

 private:
  Meta meta_;
  Segments segments_;
  std::vector<PendingPostings> pending_;
};

}  // namespace pgk::index

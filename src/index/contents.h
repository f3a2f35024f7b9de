// What an index had at one moment: its meta page, and copies of the pending lists named there.
#pragma once

#include "index/meta.h"
#include "index/pending.h"

namespace pgk::index {

class Contents {
 public:
  // A list's pages may be reused as soon as it has been merged. Then this begins again.
  Contents(Pages& pages, Kind kind) {
    while (true) {
      try {
        meta_ = read_meta(pages, kind);
        pending_.clear();
        for (const PendingList& list : {meta_.open, meta_.sealed})
          pending_.emplace_back(pages, list);
        return;
      } catch (const PageReused&) {
      }
    }
  }

  std::span<const Segment> segments() const { return meta_.segments(); }

  template <class Use>
  void for_pending(const Use& use) const {
    for (const PendingEntries& list : pending_) std::ranges::for_each(list.entries(), use);
  }

 private:
  Meta meta_;
  std::vector<PendingEntries> pending_;
};

}  // namespace pgk::index

#include "postgres/index/merging.h"

#include <map>

#include "index/merge.h"
#include "index/segment.h"
#include "postgres/support/versions.h"
#include "postgres/values/texts.h"

namespace pgk::postgres::fuzzy {
namespace {

using index::Block;
using index::Meta;
using index::Owner;

// A heavyweight lock, which an error releases and a wait for which can be cancelled. It is named as
// if it were a tuple's, since a backend may hold only one page's.
class Lock {
 public:
  enum Name : OffsetNumber { kMerge = 1, kVacuum = 2 };

  Lock(Storage& storage, Name name)
      : storage_(storage), relation_(storage.relation()), name_(name) {
    ItemPointerSet(&tag_, index::kMetaBlock, name);
  }

  void take() {
    call_postgres([&] { LockTuple(relation_, &tag_, ExclusiveLock); });
  }
  bool take_if_free() {
    bool is_taken = false;
    call_postgres([&] { is_taken = try_lock_tuple(relation_, &tag_); });
    return is_taken;
  }
  void release() {
    call_postgres([&] { UnlockTuple(relation_, &tag_, ExclusiveLock); });
  }
  // The lock has been taken. Inserts may be waiting for the merge lock, so its work is not
  // throttled.
  void release_after(Callback<> work) {
    try {
      name_ == kMerge ? storage_.hurry(work) : work();
    } catch (const NoRoom&) {
      release();
      throw;
    }
    release();
  }
  void hold_for(Callback<> work) {
    take();
    release_after(work);
  }

 private:
  Storage& storage_;
  Relation relation_;
  Name name_;
  ItemPointerData tag_{};
};

bool is_vacuum_running(Storage& storage) {
  Lock lock(storage, Lock::kVacuum);
  if (!lock.take_if_free()) return true;
  lock.release();
  return false;
}

// The storage, for one merge. It remembers the pages that it adds.
class Draft final : public index::Pages {
 public:
  explicit Draft(Storage& storage) : Pages(storage.has_tenants()), storage_(storage) {}

  size_t read_up_to(Owner owner, Block block, size_t offset, std::span<uint8_t> out) override {
    return storage_.read_up_to(owner, block, offset, out);
  }
  void write(Owner owner, Block block, size_t offset, Bytes bytes) override {
    storage_.write(owner, block, offset, bytes);
  }
  Block add(Owner owner, Bytes bytes) override {
    try {
      return added_[owner].emplace_back(storage_.add(owner, bytes));
    } catch (const NoRoom&) {
      for (const auto& [each, blocks] : added_) storage_.retire(each, blocks);
      storage_.rest();
      throw;
    }
  }

 private:
  Storage& storage_;
  std::map<Owner, std::vector<Block>> added_;
};

// Replaces some segments, and the sealed list unless that is empty, by one segment.
class Merge {
 public:
  Merge(Storage& storage, const index::PendingList& sealed, index::Segments sources)
      : storage_(storage), draft_(storage), sealed_(sealed), sources_(std::move(sources)) {
    storage.change_meta([&](Meta& meta) {
      owner_ = meta.next_owner++;
      shelf_owner_ = meta.next_owner++;
    });
  }

  void write() {
    index::Features features(storage_.kind(), server_encoding());
    index::PendingPostings pending(storage_, sealed_);
    list_blocks_.assign(pending.blocks().begin(), pending.blocks().end());
    merged_ = index::merge(draft_, features, owner_, pending.postings(), sources_);
  }

  // Under the merge lock.
  void publish() {
    const Meta before = storage_.meta();
    const index::Arrangement after =
        index::replace_segments(draft_, before, sources_, merged_, shelf_owner_);
    storage_.change_meta([&](Meta& meta) {
      after.store_in(meta);
      if (sealed_.bytes > 0) meta.sealed = {};
    });
    if (before.shelf.count == 0 || before.shelf.owner == after.shelf.owner) return;
    std::vector<Block> blocks;
    index::Blob(storage_, before.shelf.owner, before.shelf.root).append_blocks(blocks);
    storage_.retire(before.shelf.owner, blocks);
  }

  void retire_sources() {
    storage_.retire(sealed_.owner, list_blocks_);
    for (const index::Segment& source : sources_) {
      index::for_blocks(storage_, source, [&](std::span<const Block> blocks) {
        storage_.retire(source.owner, blocks);
      });
    }
    storage_.rest();
  }

 private:
  Storage& storage_;
  Draft draft_;
  Owner owner_ = 0;
  Owner shelf_owner_ = 0;
  index::PendingList sealed_;
  index::Segments sources_;
  std::vector<Block> list_blocks_;
  std::optional<index::Segment> merged_;
};

// Under the merge lock. A list that a failed merge left sealed goes first.
//
// It is short, so a cancel waits for it. Otherwise a tight statement_timeout would have each insert
// begin the same merge, and leave its pages behind.
void merge_oldest_list(Storage& storage) {
  const bool heeds_claims = is_vacuum_running(storage);
  index::PendingList sealed{};
  index::Segments available;
  HOLD_INTERRUPTS();
  storage.change_meta([&](Meta& meta) {
    if (meta.sealed.bytes == 0) meta.sealed = std::exchange(meta.open, {meta.next_owner++});
    sealed = meta.sealed;
    for (const index::Segment& segment : meta.segments()) {
      if (!heeds_claims || segment.is_claimed == 0) available.push_back(segment);
    }
  });
  Merge merge(storage, sealed, index::choose_for_insert(available, sealed.bytes));
  try {
    merge.write();
    merge.publish();
  } catch (const NoRoom&) {
    RESUME_INTERRUPTS();
    throw;
  }
  merge.retire_sources();
  RESUME_INTERRUPTS();
}

}  // namespace

void merge_pending(Storage& storage, bool must_wait) {
  Lock lock(storage, Lock::kMerge);
  if (must_wait) {
    lock.take();
  } else if (!lock.take_if_free()) {
    return;
  }
  lock.release_after([&] {
    if (index::is_due_for_merge(storage.meta().open)) merge_oldest_list(storage);
  });
}

void merge_all_pending(Storage& storage) {
  Lock(storage, Lock::kMerge).hold_for([&] {
    const Meta meta = storage.meta();
    for (const index::PendingList& list : {meta.sealed, meta.open}) {
      if (list.bytes > 0) merge_oldest_list(storage);
    }
  });
}

void with_claim(Storage& storage, Callback<const index::PendingPostings&> for_list,
                Callback<const Claim&> work) {
  Lock(storage, Lock::kVacuum).hold_for([&] {
    Claim claim;
    Lock(storage, Lock::kMerge).hold_for([&] {
      storage.change_meta([&](Meta& meta) {
        for (index::Segment& segment : meta.segments()) segment.is_claimed = 1;
        claim.meta = meta;
      });
      claim.segments = index::all_segments(storage, claim.meta);
      for (const index::PendingList& list : {claim.meta.sealed, claim.meta.open})
        for_list({storage, list});
    });
    work(claim);
  });
}

void with_claim(Storage& storage, Callback<const Claim&> work) {
  with_claim(
      storage, [](const index::PendingPostings& /*list*/) {}, work);
}

void note_dead_rows(Storage& storage, const index::Segment& counted) {
  Lock(storage, Lock::kMerge).hold_for([&] {
    index::note_dead_rows_on_shelf(storage, storage.meta(), counted);
    storage.change_meta([&](Meta& meta) {
      for (index::Segment& segment : meta.segments()) {
        if (segment.owner == counted.owner) segment.dead_rows = counted.dead_rows;
      }
    });
  });
}

void merge_claimed(Storage& storage, const index::Segments& sources) {
  Merge merge(storage, {}, sources);
  merge.write();
  Lock(storage, Lock::kMerge).hold_for([&] { merge.publish(); });
  merge.retire_sources();
}

}  // namespace pgk::postgres::fuzzy

#include "postgres/index/merging.h"

#include "index/merge.h"
#include "index/pending.h"
#include "index/segment.h"
#include "postgres/values/texts.h"

namespace pgk::postgres::fuzzy {
namespace {

using index::Meta;

// A heavyweight lock, which an error releases and a wait for which can be cancelled. It is named as
// if it were a tuple's, since a backend may hold only one page's.
class Lock {
 public:
  enum Name : OffsetNumber { kMerge = 1, kVacuum = 2 };

  Lock(const Storage& storage, Name name) : relation_(storage.relation()) {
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

 private:
  Relation relation_;
  ItemPointerData tag_{};
};

bool is_vacuum_running(const Storage& storage) {
  Lock lock(storage, Lock::kVacuum);
  if (!lock.take_if_free()) return true;
  lock.release();
  return false;
}

// Replaces the sources, and the sealed list unless that is empty, by one segment.
void merge(Storage& storage, index::Owner owner, const index::PendingList& sealed,
           const index::Segments& sources) {
  index::Features features(storage.kind(), server_encoding());
  index::PendingEntries pending(storage, sealed);
  const std::optional<index::Segment> merged =
      index::merge(storage, features, owner, pending.entries(), sources);
  storage.change_meta([&](Meta& meta) {
    index::replace_segments(meta, sources, merged);
    if (sealed.bytes > 0) meta.sealed = {};
  });
  storage.retire(sealed.owner, pending.blocks(), Storage::Reuse::kAtOnce);
  for (const index::Segment& source : sources) {
    index::for_blocks(storage, source, [&](std::span<const index::Block> blocks) {
      storage.retire(source.owner, blocks, Storage::Reuse::kAfterSnapshots);
    });
  }
}

// Under the merge lock. A list that a failed merge left sealed goes first.
void merge_oldest_list(Storage& storage, bool heeds_claims) {
  index::Owner owner = 0;
  index::PendingList sealed{};
  index::Segments available;
  storage.change_meta([&](Meta& meta) {
    if (meta.sealed.bytes == 0) meta.sealed = std::exchange(meta.open, {meta.next_owner++});
    sealed = meta.sealed;
    owner = meta.next_owner++;
    for (const index::Segment& segment : meta.segments()) {
      if (!heeds_claims || segment.is_claimed == 0) available.push_back(segment);
    }
  });
  merge(storage, owner, sealed, index::choose_for_insert(available, sealed.bytes));
}

}  // namespace

void merge_pending(Storage& storage, bool must_wait) {
  Lock lock(storage, Lock::kMerge);
  if (must_wait) {
    lock.take();
  } else if (!lock.take_if_free()) {
    return;
  }
  if (index::is_due_for_merge(storage.meta().open))
    merge_oldest_list(storage, is_vacuum_running(storage));
  lock.release();
}

void with_claim(Storage& storage, Callback<const Meta&> work) {
  Lock vacuum_lock(storage, Lock::kVacuum);
  Lock merge_lock(storage, Lock::kMerge);
  vacuum_lock.take();
  merge_lock.take();
  Meta claimed = storage.meta();
  for (const index::PendingList& list : {claimed.sealed, claimed.open}) {
    if (list.bytes > 0) merge_oldest_list(storage, false);
  }
  storage.change_meta([&](Meta& meta) {
    for (index::Segment& segment : meta.segments()) segment.is_claimed = 1;
    claimed = meta;
  });
  merge_lock.release();
  work(claimed);
  vacuum_lock.release();
}

void merge_claimed(Storage& storage, const Meta& claimed) {
  const index::Segments sources =
      index::choose_for_vacuum({claimed.segments().begin(), claimed.segments().end()});
  if (sources.empty()) return;
  index::Owner owner = 0;
  storage.change_meta([&](Meta& meta) { owner = meta.next_owner++; });
  merge(storage, owner, {}, sources);
}

}  // namespace pgk::postgres::fuzzy

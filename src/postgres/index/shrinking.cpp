#include "postgres/index/shrinking.h"

#include "postgres/index/storage.h"

namespace pgk::postgres::fuzzy {
namespace {

List* due = NIL;  // the indexes' OIDs, in the transaction's memory

bool lock_when_idle(Oid oid) {
  constexpr int kTries = 100;
  constexpr long kMillisecondsBetween = 50;
  for (int tries = 0; tries < kTries; ++tries) {
    if (ConditionalLockRelationOid(oid, AccessExclusiveLock)) return true;
    WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, kMillisecondsBetween,
              PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
  }
  return false;
}

void shrink(Oid oid) {
  constexpr BlockNumber kPagesBetweenLooks = 1024;
  if (!lock_when_idle(oid)) return;
  Relation relation = index_open(oid, NoLock);
  const BlockNumber size = RelationGetNumberOfBlocks(relation);
  BlockNumber kept = size;
  with_storage(relation, [&](Storage& storage) {
    for (bool is_awaited = false; !is_awaited && storage.is_free(kept - 1);) {
      if ((size - --kept) % kPagesBetweenLooks == 0)
        call_postgres([&] { is_awaited = LockHasWaitersRelation(relation, AccessExclusiveLock); });
    }
  });
  if (kept < size) RelationTruncate(relation, kept);
  index_close(relation, NoLock);
}

// Not sooner, because a standby keeps the lock until the commit, and a parallel VACUUM cannot log
// it.
void on_event(XactEvent event, void* /*state*/) {
  List* const oids = std::exchange(due, NIL);
  for (int i = 0; event == XACT_EVENT_PRE_COMMIT && i < list_length(oids); ++i)
    shrink(list_nth_oid(oids, i));
}

}  // namespace

void shrink_at_commit(Relation relation) {
  static bool is_registered = false;
  if (!is_registered) RegisterXactCallback(at_border<on_event>, nullptr);
  is_registered = true;
  MemoryContext outer = MemoryContextSwitchTo(TopTransactionContext);
  due = lappend_oid(due, RelationGetRelid(relation));
  MemoryContextSwitchTo(outer);
}

}  // namespace pgk::postgres::fuzzy

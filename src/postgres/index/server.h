// What only the index needs of PostgreSQL's headers, and what differs between their versions.
#pragma once

#include "postgres/support/server.h"

#pragma GCC visibility push(default)
extern "C" {
#include <access/amapi.h>
#include <access/generic_xlog.h>
#include <access/relation.h>
#include <access/relscan.h>
#include <access/xloginsert.h>
#include <catalog/index.h>
#include <catalog/pg_amop.h>
#include <catalog/pg_opclass.h>
#include <commands/progress.h>
#include <commands/vacuum.h>
#include <common/hashfn.h>
#include <parser/parse_coerce.h>
#include <pgstat.h>
#include <postmaster/autovacuum.h>
#include <storage/bufmgr.h>
#include <storage/freespace.h>
#include <storage/indexfsm.h>
#include <storage/lmgr.h>
#include <storage/predicate.h>
#include <utils/snapmgr.h>
#include <utils/spccache.h>
}
#pragma GCC visibility pop

namespace pgk::postgres::fuzzy {

using Buffer = ::Buffer;

// Pinned, and not locked.
inline Buffer extend(Relation relation, ForkNumber fork) {
#if PG_VERSION_NUM >= 160000
  return ExtendBufferedRel({.rel = relation}, fork, nullptr, 0);
#else
  LockRelationForExtension(relation, ExclusiveLock);
  const Buffer buffer = ReadBufferExtended(relation, fork, P_NEW, RBM_NORMAL, nullptr);
  UnlockRelationForExtension(relation, ExclusiveLock);
  return buffer;
#endif
}

inline bool try_lock_tuple(Relation relation, ItemPointer tuple) {
#if PG_VERSION_NUM >= 180000
  return ConditionalLockTuple(relation, tuple, ExclusiveLock, false);
#else
  return ConditionalLockTuple(relation, tuple, ExclusiveLock);
#endif
}

// Also checks for a cancel.
inline void pause_vacuum() {
#if PG_VERSION_NUM >= 180000
  vacuum_delay_point(false);
#else
  vacuum_delay_point();
#endif
}

inline bool is_autovacuum() {
#if PG_VERSION_NUM >= 170000
  return AmAutoVacuumWorkerProcess();
#else
  return IsAutoVacuumWorkerProcess();
#endif
}

// Under old_snapshot_threshold, VACUUM may clear rows that a snapshot still needs.
inline void refuse_old_snapshot([[maybe_unused]] Snapshot snapshot,
                                [[maybe_unused]] Relation relation, [[maybe_unused]] Page page) {
#if PG_VERSION_NUM < 170000
  TestForOldSnapshot(snapshot, relation, page);
#endif
}

inline void count_search(IndexScanDesc scan) {
  pgstat_count_index_scan(scan->indexRelation);
#if PG_VERSION_NUM >= 180000
  if (scan->instrument != nullptr) ++scan->instrument->nsearches;
#endif
}

// A copy, or null at the end.
inline void* next_sorted(Tuplesortstate* sort) {
  Datum value = 0;
  bool is_null = false;
#if PG_VERSION_NUM >= 160000
  const bool has_one = tuplesort_getdatum(sort, true, true, &value, &is_null, nullptr);
#else
  const bool has_one = tuplesort_getdatum(sort, true, &value, &is_null, nullptr);
#endif
  return has_one ? DatumGetPointer(value) : nullptr;
}

// As CREATE INDEX does, for the index's expressions.
inline void restrict_search_path() {
#if PG_VERSION_NUM >= 170000
  RestrictSearchPath();
#endif
}

inline bool ascends(const PathKey* key) {
#if PG_VERSION_NUM >= 180000
  return key->pk_cmptype == COMPARE_LT;
#else
  return key->pk_strategy == BTLessStrategyNumber;
#endif
}

// With those of this relation, if it is a partition.
inline List* members_of(EquivalenceClass* equals, [[maybe_unused]] const RelOptInfo* relation) {
#if PG_VERSION_NUM >= 180000
  EquivalenceMemberIterator iterator;
  setup_eclass_member_iterator(&iterator, equals, relation->relids);
  List* members = NIL;
  while (EquivalenceMember* const member = eclass_member_iterator_next(&iterator))
    members = lappend(members, member);
  return members;
#else
  return equals->ec_members;
#endif
}

}  // namespace pgk::postgres::fuzzy

// PostgreSQL's functions that only the index needs, and that differ between its versions.
#pragma once

#include "postgres/index/server.h"

namespace pgk::postgres::fuzzy {

// From 19 on PostgreSQL keeps the pointer that a handler returns. Before, it frees it.
inline Datum hand_over(const IndexAmRoutine& permanent) {
#if PG_VERSION_NUM >= 190000
  return PointerGetDatum(&permanent);
#else
  return PointerGetDatum(memcpy(palloc(sizeof(permanent)), &permanent, sizeof(permanent)));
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

// By a setting such as enable_seqscan.
inline bool is_disabled(const Path* path) {
#if PG_VERSION_NUM >= 180000
  return path->disabled_nodes > 0;
#else
  return path->startup_cost >= disable_cost;
#endif
}

// Lets a custom scan hold its table's own rows, with their system columns.
inline void use_table_slot(ScanState* scan, EState* state) {
  TupleDesc columns = RelationGetDescr(scan->ss_currentRelation);
  const TupleTableSlotOps* const kind = table_slot_callbacks(scan->ss_currentRelation);
#if PG_VERSION_NUM >= 190000
  ExecInitScanTupleSlot(state, scan, columns, kind, 0);
#else
  ExecInitScanTupleSlot(state, scan, columns, kind);
#endif
  scan->ps.subPlan = NIL;  // the new projection lists its own
  ExecAssignScanProjectionInfo(scan);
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

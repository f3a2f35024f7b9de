// PostgreSQL's functions that differ between its versions.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "postgres/support/server.h"

namespace pgk::postgres {

// Whether the planner skips its join hook at a join that has a condition on no row.
constexpr bool kGateSkipsJoinHook = PG_VERSION_NUM < 170000;

#if PG_VERSION_NUM >= 150000
constexpr uint32 kCustomPathProjects = CUSTOMPATH_SUPPORT_PROJECTION;
#else
constexpr uint32 kCustomPathProjects = 0;  // all of them do
#endif

// For a semi or anti join whose sides are swapped: its type the usual way round.
inline std::optional<JoinType> unswapped([[maybe_unused]] JoinType type) {
#if PG_VERSION_NUM >= 160000
  if (type == JOIN_RIGHT_ANTI) return JOIN_ANTI;
#endif
#if PG_VERSION_NUM >= 180000
  if (type == JOIN_RIGHT_SEMI) return JOIN_SEMI;
#endif
  return std::nullopt;
}

inline void inherit_disabled_nodes([[maybe_unused]] Path& path,
                                   [[maybe_unused]] const Path& child) {
#if PG_VERSION_NUM >= 180000
  path.disabled_nodes += child.disabled_nodes;
#endif
}

// As it is spelt below an outer join of these two.
inline List* below_join(List* expressions, [[maybe_unused]] Relids join,
                        [[maybe_unused]] Relids sides) {
#if PG_VERSION_NUM >= 160000
  return reinterpret_cast<List*>(remove_nulling_relids(reinterpret_cast<Node*>(expressions),
                                                       bms_difference(join, sides), nullptr));
#else
  return expressions;
#endif
}

// What an outer query has said that a rising window function is at most; or null. Version 14 does
// not pass that on.
inline Node* most_wanted_of([[maybe_unused]] const WindowFunc* function,
                            [[maybe_unused]] const WindowClause* window) {
#if PG_VERSION_NUM >= 170000
  if (function->runCondition == NIL) return nullptr;
  return reinterpret_cast<Node*>(
      linitial_node(WindowFuncRunCondition, function->runCondition)->arg);
#elif PG_VERSION_NUM >= 150000
  if (window->runCondition == NIL) return nullptr;
  List* const operands = linitial_node(OpExpr, window->runCondition)->args;
  return static_cast<Node*>(list_nth(operands, IsA(linitial(operands), WindowFunc) ? 1 : 0));
#else
  return nullptr;
#endif
}

// For all of its rows.
inline PlannerInfo* plan_subquery(PlannerInfo* parent, Query* query) {
#if PG_VERSION_NUM >= 190000
  return subquery_planner(parent->glob, query, choose_plan_name(parent->glob, "fuzzy", true),
                          parent, nullptr, false, 0, nullptr);
#elif PG_VERSION_NUM >= 170000
  return subquery_planner(parent->glob, query, parent, false, 0, nullptr);
#else
  return subquery_planner(parent->glob, query, parent, false, 0);
#endif
}

// Of all its columns, in no order that the outer query knows.
inline Path* subquery_path(PlannerInfo* root, RelOptInfo* relation, Path* planned) {
#if PG_VERSION_NUM >= 160000
  return &create_subqueryscan_path(root, relation, planned, true, NIL, nullptr)->path;
#else
  return &create_subqueryscan_path(root, relation, planned, NIL, nullptr)->path;
#endif
}

// An Append of one path, in no order.
inline Path* append_path(PlannerInfo* root, Path* only) {
  List* const paths = lappend(NIL, only);
#if PG_VERSION_NUM >= 190000
  return &create_append_path(root, only->parent, {paths, NIL, NIL}, NIL, nullptr, 0, false, -1)
              ->path;
#else
  return &create_append_path(root, only->parent, paths, NIL, NIL, nullptr, 0, false, -1)->path;
#endif
}

// Whether a module, such as pg_plan_advice, has said how this join is to be made.
inline bool is_join_advised([[maybe_unused]] const PlannerInfo* root,
                            [[maybe_unused]] const JoinPathExtraData* join) {
#if PG_VERSION_NUM >= 190000
  constexpr uint64 kWays = PGS_JOIN_ANY | PGS_CONSIDER_NONPARTIAL;
  return (join->pgs_mask & kWays) != (root->glob->default_pgs_mask & kWays);
#else
  return false;
#endif
}

inline Path* material_path(Path* child) {
#if PG_VERSION_NUM >= 190000
  return &create_material_path(child->parent, child, true)->path;
#else
  return &create_material_path(child->parent, child)->path;
#endif
}

// In no order that the planner knows.
inline Path* nested_loop_path(PlannerInfo* root, RelOptInfo* join, JoinType type, Path* outer,
                              Path* inner, List* restrictions) {
  JoinPathExtraData extra{.restrictlist = restrictions, .semifactors = {0.5, 1}};
  JoinCostWorkspace costs;
#if PG_VERSION_NUM >= 190000
  extra.pgs_mask = join->pgs_mask;
  initial_cost_nestloop(root, &costs, type, PGS_NESTLOOP_PLAIN, outer, inner, &extra);
#else
  initial_cost_nestloop(root, &costs, type, outer, inner, &extra);
#endif
  return reinterpret_cast<Path*>(create_nestloop_path(root, join, type, &costs, &extra, outer,
                                                      inner, restrictions, NIL, nullptr));
}

// For when `merged` takes the place of a query whose only table, `entry`, may be a view. Before
// version 16, the view's own query has its permissions.
inline void keep_view_permissions([[maybe_unused]] const Query* query,
                                  [[maybe_unused]] RangeTblEntry* entry,
                                  [[maybe_unused]] Query* merged) {
#if PG_VERSION_NUM >= 160000
  if (entry->perminfoindex == 0) return;
  merged->rteperminfos =
      lappend(merged->rteperminfos,
              copyObjectImpl(list_nth(query->rteperminfos, entry->perminfoindex - 1)));
  auto* const view = static_cast<RangeTblEntry*>(copyObjectImpl(entry));
  view->rtekind = RTE_RELATION;
  view->subquery = nullptr;
  view->perminfoindex = list_length(merged->rteperminfos);
  merged->rtable = lappend(merged->rtable, view);
#endif
}

// Gives a new query a copy of another's entry, with its permissions.
inline void take_only_entry(Query* query, [[maybe_unused]] const Query* from,
                            const RangeTblEntry* entry) {
  auto* const copy = static_cast<RangeTblEntry*>(copyObjectImpl(entry));
  query->rtable = lappend(NIL, copy);
#if PG_VERSION_NUM >= 160000
  if (entry->perminfoindex == 0) return;
  query->rteperminfos =
      lappend(NIL, copyObjectImpl(list_nth(from->rteperminfos, entry->perminfoindex - 1)));
  copy->perminfoindex = 1;
#endif
}

constexpr bool kWorkersHaveSubtransactions = PG_VERSION_NUM >= 170000;

inline bool can_begin_subtransaction() {
  return kWorkersHaveSubtransactions || !IsInParallelMode();
}

// Replaces the columns of a query's only table, `entry`, by the outputs of `source`.
inline Node* inline_columns(Node* expression, RangeTblEntry* entry, Query* source) {
#if PG_VERSION_NUM >= 180000
  return ReplaceVarsFromTargetList(expression, 1, 0, entry, source->targetList, 0,
                                   REPLACEVARS_REPORT_ERROR, 0, &source->hasSubLinks);
#else
  return ReplaceVarsFromTargetList(expression, 1, 0, entry, source->targetList,
                                   REPLACEVARS_REPORT_ERROR, 0, &source->hasSubLinks);
#endif
}

// These two are what this version's pg_trgm calls. The character ends with a zero.
inline bool is_in_words(const char* character) {
#if PG_VERSION_NUM >= 160000
  return t_isalnum(character) != 0;
#else
  return t_isalpha(character) != 0 || t_isdigit(character) != 0;
#endif
}

inline char* lower_case(const char* word, size_t bytes) {
#if PG_VERSION_NUM >= 180000
  return str_tolower(word, bytes, DEFAULT_COLLATION_OID);
#else
  return lowerstr_with_len(word, static_cast<int>(bytes));
#endif
}

// The snapshot with which PostgreSQL itself reads chunks.
inline Snapshot toast_snapshot([[maybe_unused]] SnapshotData& room) {
#if PG_VERSION_NUM >= 180000
  return get_toast_snapshot();
#else
  init_toast_snapshot(&room);
  return &room;
#endif
}

// Its tablespace and its file's number.
inline std::array<Oid, 2> file_of(Relation relation) {
#if PG_VERSION_NUM >= 160000
  return {relation->rd_locator.spcOid, relation->rd_locator.relNumber};
#else
  return {relation->rd_node.spcNode, relation->rd_node.relNode};
#endif
}

// The variable behind a setting of type real, of which SHOW gives only six digits.
inline const double* real_setting(const char* name) {
#if PG_VERSION_NUM >= 160000
  const config_generic* const found = find_option(name, false, true, ERROR);
#else
  const std::span all(get_guc_variables(), GetNumConfigOptions());
  const auto place = std::ranges::find(all, std::string_view(name), &config_generic::name);
  const config_generic* const found = place == all.end() ? nullptr : *place;
#endif
  if (found == nullptr || found->vartype != PGC_REAL) elog(ERROR, "%s is not defined", name);
#if PG_VERSION_NUM >= 190000
  return found->_real.variable;
#else
  return reinterpret_cast<const config_real*>(found)->variable;
#endif
}

// Fails if a window function is called with RESPECT NULLS or IGNORE NULLS.
inline void refuse_null_treatment([[maybe_unused]] FunctionCallInfo fcinfo) {
#if PG_VERSION_NUM >= 190000
  WinCheckAndInitializeNullTreatment(PG_WINDOW_OBJECT(), false, fcinfo);
#endif
}

// Calls one of PostgreSQL's signal handlers, for a signal from no known sender.
inline void call_handler(pqsigfunc handler, int signal) {
#if PG_VERSION_NUM >= 190000
  const pg_signal_info sender{};
  handler(signal, &sender);
#else
  handler(signal);
#endif
}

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

inline TableScanDesc begin_parallel_scan(Relation table, ParallelTableScanDesc shared) {
#if PG_VERSION_NUM >= 190000
  return table_beginscan_parallel(table, shared, SO_NONE);
#else
  return table_beginscan_parallel(table, shared);
#endif
}

inline BufFile* create_shared_file(SharedFileSet* set, const char* name) {
#if PG_VERSION_NUM >= 150000
  return BufFileCreateFileSet(&set->fs, name);
#else
  return BufFileCreateShared(set, name);
#endif
}

inline BufFile* open_shared_file(SharedFileSet* set, const char* name) {
#if PG_VERSION_NUM >= 150000
  return BufFileOpenFileSet(&set->fs, name, O_RDONLY, false);
#else
  return BufFileOpenShared(set, name, O_RDONLY);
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

// A copy, or none at the end.
inline std::optional<Datum> next_sorted(Tuplesortstate* sort) {
  Datum value = 0;
  bool is_null = false;
#if PG_VERSION_NUM >= 160000
  const bool has_one = tuplesort_getdatum(sort, true, true, &value, &is_null, nullptr);
#else
  const bool has_one = tuplesort_getdatum(sort, true, &value, &is_null, nullptr);
#endif
  return has_one ? std::optional(value) : std::nullopt;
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

}  // namespace pgk::postgres

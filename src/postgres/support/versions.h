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

}  // namespace pgk::postgres

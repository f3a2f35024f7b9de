// Stands in for another extension that has the planner's hooks, and counts their calls.
#include <utility>

#include "postgres/support/border.h"

namespace pgk::postgres {
namespace {

set_rel_pathlist_hook_type next_relation_hook = nullptr;
set_join_pathlist_hook_type next_join_hook = nullptr;
join_search_hook_type next_search_hook = nullptr;
int relations = 0;
int joins = 0;
int searches = 0;

void on_relation(PlannerInfo* root, RelOptInfo* relation, Index number, RangeTblEntry* entry) {
  if (next_relation_hook != nullptr) next_relation_hook(root, relation, number, entry);
  ++relations;
}

void on_join(PlannerInfo* root, RelOptInfo* join, RelOptInfo* outer, RelOptInfo* inner,
             JoinType type, JoinPathExtraData* extra) {
  if (next_join_hook != nullptr) next_join_hook(root, join, outer, inner, type, extra);
  ++joins;
}

RelOptInfo* on_search(PlannerInfo* root, int levels, List* parts) {
  ++searches;
  return (next_search_hook != nullptr ? next_search_hook : standard_join_search)(root, levels,
                                                                                 parts);
}

}  // namespace

PGK_EXPORT void _PG_init() {  // NOLINT(bugprone-reserved-identifier)
  next_relation_hook = std::exchange(set_rel_pathlist_hook, on_relation);
  next_join_hook = std::exchange(set_join_pathlist_hook, on_join);
  next_search_hook = std::exchange(join_search_hook, on_search);
}

// Since it was last called.
PGK_SQL_FUNCTION(probe_hook_calls) {
  PG_RETURN_TEXT_P(
      cstring_to_text(psprintf("%d relations, %d joins, %d searches", std::exchange(relations, 0),
                               std::exchange(joins, 0), std::exchange(searches, 0))));
}

}  // namespace pgk::postgres

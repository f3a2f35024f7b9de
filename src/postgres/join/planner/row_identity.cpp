#include "postgres/join/planner/row_identity.h"

#include <algorithm>

#include "postgres/support/nodes.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::join {
namespace {

// Null for any other expression.
const Var* as_row_identity(const Expr* expression) {
  const auto* const column = PGK_AS(Var, expression);
  return column != nullptr && column->varno == ROWID_VAR ? column : nullptr;
}

// One child's own column, for EXPLAIN to show. As a placeholder it equals no other expression.
Expr* stand_in_for(PlannerInfo* root, const Var& column) {
  const RowIdentityVarInfo* const identity =
      Items<RowIdentityVarInfo>(root->row_identity_vars)[column.varattno - 1];
  Var* const own = copy_of(identity->rowidvar);
  own->varno = bms_next_member(identity->rowidrels, -1);
  own->varnosyn = 0;
  return &make_placeholder_expr(root, &own->xpr, bms_make_singleton(own->varno))->xpr;
}

}  // namespace

Path* with_row_identities(PlannerInfo* root, Path* path) {
  if (std::ranges::none_of(Items<Expr>(path->pathtarget->exprs), as_row_identity)) return path;
  return append_path(root, path);
}

void hide_row_identities(PlannerInfo* root, CustomScan& scan) {
  for (TargetEntry* const column : Items<TargetEntry>(scan.custom_scan_tlist)) {
    const Var* const identity = as_row_identity(column->expr);
    if (identity == nullptr) continue;
    column->expr = stand_in_for(root, *identity);
    for (TargetEntry* const target : Items<TargetEntry>(scan.scan.plan.targetlist)) {
      if (equal(target->expr, identity)) target->expr = column->expr;
    }
  }
}

}  // namespace pgk::postgres::join

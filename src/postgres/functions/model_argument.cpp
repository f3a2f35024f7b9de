#include "postgres/functions/model_argument.h"

#include "postgres/support/border.h"
#include "postgres/support/nodes.h"

namespace pgk::postgres {
namespace {

constexpr CoercionForm kMark = COERCE_SQL_SYNTAX;

// Only the outermost query's are sure to be computed once.
bool has_inner_ctes(const PlannerInfo* root) {
  return root->parent_root != nullptr &&
         (root->parse->cteList != NIL || has_inner_ctes(root->parent_root));
}

// Whether a subquery reads anything that can change while the plan runs.
bool is_correlated(const PlannerInfo* root, Node* subquery) {
  const auto is_inherited = [](Node* node) {
    const auto* const parameter = PGK_AS(Param, node);
    return parameter != nullptr && parameter->paramkind == PARAM_EXEC;
  };
  if (has_inner_ctes(root) || contains(subquery, is_inherited)) return true;
  // One more, since the Fuzzy Join folds a LATERAL subquery's expressions with its parent's root.
  for (int level = 1; level <= static_cast<int>(root->query_level) + 1; ++level) {
    if (contain_vars_of_level(subquery, level) || contain_aggs_of_level(subquery, level))
      return true;
  }
  for (; root != nullptr; root = root->parent_root) {
    if (root->parse->commandType != CMD_SELECT && root->parse->returningList != NIL) return true;
    if (root->hasRecursion) return true;
  }
  return false;
}

// An expression with no FROM may be PL/pgSQL's, which keeps its state while the variables change.
bool reads_rows(const PlannerInfo* root) {
  return root->parent_root != nullptr ||
         std::ranges::any_of(
             Items<RangeTblEntry>(root->parse->rtable),
             [](const RangeTblEntry* entry) { return entry->rtekind != RTE_RESULT; });
}

bool has_one_value(const PlannerInfo* root, Node* model) {
  if (root == nullptr || root->parse == nullptr) return false;
  if (const auto* const parameter = PGK_AS(Param, model))
    return parameter->paramkind == PARAM_EXTERN && reads_rows(root);
  const auto* const link = PGK_AS(SubLink, model);
  return link != nullptr && link->subLinkType == EXPR_SUBLINK &&
         !is_correlated(root, link->subselect);
}

}  // namespace

bool has_fixed_model(const FmgrInfo& function) {
  const auto* const call = PGK_AS(FuncExpr, function.fn_expr);
  if (call == nullptr) return false;
  Node* const model = Items<Node>(call->args)[kModelArgument];
  const auto* const cast = PGK_AS(RelabelType, model);
  return IsA(model, Const) || (cast != nullptr && cast->relabelformat == kMark);
}

// Like pg_kernels_score_support, it also loads the library.
PGK_SQL_FUNCTION(pg_kernels_model_support) {
  const auto* const request = PGK_AS(SupportRequestSimplify, PG_GETARG_POINTER(0));
  if (request == nullptr) return Datum{0};
  Node* const model = Items<Node>(request->fcall->args)[kModelArgument];
  if (!has_one_value(request->root, model)) return Datum{0};
  FuncExpr* const marked = copy_of(request->fcall);
  lfirst(list_nth_cell(marked->args, kModelArgument)) =
      makeRelabelType(reinterpret_cast<Expr*>(model), JSONBOID, -1, InvalidOid, kMark);
  PG_RETURN_POINTER(marked);
}

}  // namespace pgk::postgres

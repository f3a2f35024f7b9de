// The TF-IDF score of one pair.
//
// Comparing a large model with the last one would take far longer than the score. A function cannot
// see that a parameter stays the same, since a correlated subquery's or a PL/pgSQL variable's does
// not. The planner can, so the support function marks such a model, by a cast that SQL cannot
// write.
#include "measures/tfidf/scorer.h"
#include "postgres/support/nodes.h"
#include "postgres/values/texts.h"
#include "postgres/values/tfidf_model.h"
#include "postgres/values/words.h"

namespace pgk::postgres {
namespace {

constexpr int kModel = 2;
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

bool is_fixed_model(const FmgrInfo& function) {
  const auto* const call = PGK_AS(FuncExpr, function.fn_expr);
  if (call == nullptr) return false;
  Node* const model = Items<Node>(call->args)[kModel];
  const auto* const cast = PGK_AS(RelabelType, model);
  return IsA(model, Const) || (cast != nullptr && cast->relabelformat == kMark);
}

}  // namespace

// Like pg_kernels_score_support, it also loads the library.
PGK_SQL_FUNCTION(pg_kernels_tfidf_support) {
  const auto* const request = PGK_AS(SupportRequestSimplify, PG_GETARG_POINTER(0));
  if (request == nullptr) return Datum{0};
  Node* const model = Items<Node>(request->fcall->args)[kModel];
  if (!has_one_value(request->root, model)) return Datum{0};
  FuncExpr* const marked = copy_of(request->fcall);
  lfirst(list_nth_cell(marked->args, kModel)) =
      makeRelabelType(reinterpret_cast<Expr*>(model), JSONBOID, -1, InvalidOid, kMark);
  PG_RETURN_POINTER(marked);
}

PGK_SQL_FUNCTION(pg_kernels_tfidf_similarity) {
  FmgrInfo& function = *fcinfo->flinfo;
  if (function.fn_extra == nullptr) function.fn_extra = TfidfModel::create_in(function.fn_mcxt);
  TfidfModel& model = *static_cast<TfidfModel*>(function.fn_extra);
  if (!model.is_read() || !is_fixed_model(function)) model.read(PG_GETARG_DATUM(kModel));
  const Bytes a = in_form(Form::kFolded, read_text(fcinfo, 0, "a"));
  const Bytes b = in_form(Form::kFolded, read_text(fcinfo, 1, "b"));
  PG_RETURN_FLOAT8(call_cpp([&] {
    static tfidf::Scorer scorer;
    return scorer.score(model.weights(), a, b);
  }));
}

}  // namespace pgk::postgres

#include "postgres/join/planner/elements.h"

#include "postgres/join/planner/decorrelate.h"

namespace pgk::postgres::join {
namespace {

// Null unless it is EXISTS over one function of its outer row.
Query* query_over_function(const PlannerInfo* root, const SubPlan* plan) {
  if (plan == nullptr || plan->subLinkType != EXISTS_SUBLINK) return nullptr;
  const PlannerInfo* const own = Items<PlannerInfo>(root->glob->subroots)[plan->plan_id - 1];
  Query* const query = own == nullptr ? nullptr : own->parse;
  return query != nullptr && has_plain_rows(query) && list_length(query->rtable) == 1 &&
                 list_length(Items<RangeTblEntry>(query->rtable)[0]->functions) == 1
             ? query
             : nullptr;
}

Node* as_operator(const ScalarArrayOpExpr* any) {
  if (any == nullptr || !any->useOr) return nullptr;
  const Items<Expr> operands(any->args);
  return as_node(make_opclause(any->opno, BOOLOID, false, operands[0], operands[1], InvalidOid,
                               any->inputcollid));
}

// The text of each element.
Node* map_elements(Node* array, Node* text) {
  if (IsA(text, Var) && exprType(array) == TEXTARRAYOID) return array;
  auto* const mapped = makeNode(ArrayCoerceExpr);
  mapped->arg = reinterpret_cast<Expr*>(array);
  mapped->elemexpr = reinterpret_cast<Expr*>(replace_nodes(text, [](Node* node) -> Node* {
    if (!IsA(node, Var)) return nullptr;
    auto* const element = makeNode(CaseTestExpr);
    element->typeId = exprType(node);
    element->typeMod = exprTypmod(node);
    element->collation = exprCollation(node);
    return as_node(element);
  }));
  mapped->resulttype = TEXTARRAYOID;
  mapped->resulttypmod = -1;
  mapped->resultcollid = exprCollation(text);
  mapped->coerceformat = COERCE_EXPLICIT_CAST;
  mapped->location = -1;
  return as_node(mapped);
}

// Turns a subquery's expressions into the outer query's.
class Lifter {
 public:
  Lifter(const Sides& sides, const SubPlan& plan) : sides_(sides), plan_(plan) {}

  // Null if it reads anything of the subquery's, but for an element as a score's text.
  Node* lift(Node* expression, Node* array = nullptr) {
    array_ = array;
    has_failed_ = false;
    Node* const lifted = rewrite(expression);
    return has_failed_ ? nullptr : lifted;
  }

 private:
  Node* rewrite(Node* tree) {
    return replace_nodes(tree, [&](Node* node) -> Node* {
      has_failed_ |= IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, SubPlan);
      if (const auto* const parameter = PGK_AS(Param, node)) return argument_for(parameter);
      const std::optional<ScoreExpression> score = as_score(node);
      return score && array_ != nullptr ? rewrite_score(*score) : nullptr;
    });
  }

  Node* argument_for(const Param* parameter) {
    if (parameter->paramkind != PARAM_EXEC) return nullptr;
    for (int i = 0; i < list_length(plan_.parParam); ++i) {
      if (list_nth_int(plan_.parParam, i) == parameter->paramid) return Items<Node>(plan_.args)[i];
    }
    has_failed_ = true;
    return nullptr;
  }

  static bool is_of_element(Node* text) {
    const auto is_foreign = [](Node* node) {
      const auto* const column = PGK_AS(Var, node);
      return (column != nullptr && column->varattno != 1) || IsA(node, Param) ||
             IsA(node, SubPlan) || IsA(node, PlaceHolderVar) || IsA(node, CaseTestExpr);
    };
    return exprType(text) == TEXTOID && contain_var_clause(text) && !contains(text, is_foreign);
  }

  Node* rewrite_score(const ScoreExpression& score) {
    List* arguments = NIL;
    for (Node* const text : score.term.texts)
      arguments =
          lappend(arguments, is_of_element(text) ? map_elements(array_, text) : rewrite(text));
    if (score.function().has_needle_second)
      arguments = list_of(lsecond(arguments), linitial(arguments));
    arguments =
        list_concat(arguments, reinterpret_cast<List*>(rewrite(as_node(score.term.options))));
    Node* const call = as_node(makeFuncExpr(score.oid, score.function().result, arguments,
                                            InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
    const std::optional<ScoreExpression> lifted = as_score(call);
    has_failed_ = has_failed_ || !lifted || !sides_.searched(lifted->term);
    return call;
  }

  const Sides& sides_;
  const SubPlan& plan_;
  Node* array_ = nullptr;
  bool has_failed_ = false;
};

}  // namespace

bool mentions_score(PlannerInfo* root, void* expression) {
  return contains(expression, [&](Node* node) {
    const Query* const query = query_over_function(root, PGK_AS(SubPlan, node));
    return as_score(node) || as_score(as_operator(PGK_AS(ScalarArrayOpExpr, node))) ||
           (query != nullptr && has_score(query->jointree->quals));
  });
}

Node* on_elements(const Sides& sides, Node* condition) {
  if (Node* const test = as_operator(PGK_AS(ScalarArrayOpExpr, condition))) {
    const std::optional<ScoreExpression> score = as_score(test);
    return score && score->term.reads_elements() && sides.searched(score->term) ? test : nullptr;
  }
  const auto* const plan = PGK_AS(SubPlan, condition);
  const Query* const query = query_over_function(sides.root(), plan);
  if (query == nullptr) return nullptr;
  const RangeTblEntry* const entry = Items<RangeTblEntry>(query->rtable)[0];
  const auto* const call = PGK_AS(FuncExpr, Items<RangeTblFunction>(entry->functions)[0]->funcexpr);
  if (call == nullptr || call->funcid != F_UNNEST_ANYARRAY || type_is_rowtype(call->funcresulttype))
    return nullptr;
  Lifter lifter(sides, *plan);
  Node* const array = lifter.lift(Items<Node>(call->args)[0]);
  if (array == nullptr || !type_is_array(exprType(array))) return nullptr;
  List* implied = NIL;
  for (Node* const part : Items<Node>(PGK_AS(List, query->jointree->quals))) {
    if (Node* const lifted = lifter.lift(part, array)) implied = lappend(implied, lifted);
  }
  return has_score(implied) ? as_node(make_ands_explicit(implied)) : nullptr;
}

}  // namespace pgk::postgres::join

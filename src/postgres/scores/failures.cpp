#include "postgres/scores/failures.h"

#include "postgres/scores/expression.h"
#include "postgres/support/nodes.h"

namespace pgk::postgres {
namespace {

// Common in texts and conditions. They take any value, though they are not marked leakproof.
constexpr auto kUnfailing =
    std::to_array<Oid>({F_LOWER_TEXT, F_UPPER_TEXT, F_LENGTH_TEXT, F_BTRIM_TEXT, F_LEFT, F_RIGHT,
                        F_TEXTCAT, F_REPLACE, F_TRANSLATE});

bool is_failing_function(Oid function, void* /*context*/) {
  return std::ranges::count(kUnfailing, function) == 0 && !get_func_leakproof(function) &&
         !is_fold_text(function);
}

// PostgreSQL's own C functions that workers may run start no query, and take no lock or pin.
bool may_hold_resources(Oid function, void* /*context*/) {
  if (function >= FirstGenbkiObjectId) return true;
  HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
  const auto* const declared = reinterpret_cast<Form_pg_proc>(GETSTRUCT(tuple));
  const bool is_plain =
      declared->prolang == INTERNALlanguageId && declared->proparallel == PROPARALLEL_SAFE;
  ReleaseSysCache(tuple);
  return !is_plain;
}

// Through a row, a domain or a user's type, they may reach any function.
bool has_other_type(Node* node) {
  const Oid type = exprType(node);
  return type >= FirstGenbkiObjectId || type == RECORDOID || type == RECORDARRAYOID ||
         type_is_rowtype(type);
}

bool reads_row(Node* node) {
  return contains(node, [](Node* part) {
    const auto* const column = PGK_AS(Var, part);
    return (column != nullptr && column->varlevelsup == 0) || IsA(part, CaseTestExpr);
  });
}

Guard guard_for_itself(Node* node) {
  if (IsA(node, CoerceToDomain)) return reads_row(node) ? Guard::kSubtransaction : Guard::kNone;
  // Comparisons and matches take any value.
  const auto* const operation = PGK_AS(OpExpr, node);
  if ((operation != nullptr && operation->opresulttype == BOOLOID) ||
      IsA(node, ScalarArrayOpExpr) || as_score(node) ||
      !check_functions_in_node(node, is_failing_function, nullptr) || !reads_row(node)) {
    return Guard::kNone;
  }
  const Walker takes_other_type = [](Node* argument, void* /*context*/) {
    return argument != nullptr &&
           (IsA(argument, List)
                ? std::ranges::any_of(Items<Node>(PGK_AS(List, argument)), has_other_type)
                : has_other_type(argument));
  };
  return check_functions_in_node(node, may_hold_resources, nullptr) || has_other_type(node) ||
                 walk_expression(node, takes_other_type, nullptr)
             ? Guard::kSubtransaction
             : Guard::kCatch;
}

// Whatever it reads, since a catch would take its error too.
bool cannot_be_caught(Node* node) {
  const auto is_unsafe = [](Oid function, void* context) {
    return is_failing_function(function, context) && may_hold_resources(function, context);
  };
  return IsA(node, CoerceToDomain) ||
         (check_functions_in_node(node, is_unsafe, nullptr) && !as_score(node));
}

bool raise_guard(Node* node, void* guard) {
  if (node == nullptr || IsA(node, Query)) return false;
  Guard& strongest = *static_cast<Guard*>(guard);
  strongest = std::max(strongest, guard_for_itself(node));
  return walk_expression(node, raise_guard, guard);
}

}  // namespace

Guard guard_for(void* expression, Guard least) {
  Guard guard = least;
  raise_guard(as_node(expression), &guard);
  return guard == Guard::kCatch &&
                 contains(expression, [](Node* node) { return cannot_be_caught(node); })
             ? Guard::kSubtransaction
             : guard;
}

}  // namespace pgk::postgres

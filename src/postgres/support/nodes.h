// PostgreSQL's nodes and lists, with their types.
#pragma once

#include <algorithm>
#include <new>
#include <span>

#include "postgres/support/server.h"

namespace pgk::postgres {

// The node as a T if it has that tag; else null.
template <class T>
T* node_as(const void* node, NodeTag tag) {
  return node != nullptr && nodeTag(node) == tag ? static_cast<T*>(const_cast<void*>(node))
                                                 : nullptr;
}

#define PGK_AS(type, node) node_as<type>(node, T_##type)

inline Node* as_node(const void* node) { return static_cast<Node*>(const_cast<void*>(node)); }

template <class T>
T* copy_of(const T* node) {
  return static_cast<T*>(copyObjectImpl(node));
}

template <class... Nodes>
List* list_of(Nodes*... nodes) {
  List* list = NIL;
  ((list = lappend(list, nodes)), ...);
  return list;
}

// Of a type that is passed by value.
inline Node* make_constant(Oid type, Datum value) {
  return as_node(makeConst(type, -1, InvalidOid, get_typlen(type), value, false, true));
}
inline Node* make_integer(int value) { return make_constant(INT4OID, Int32GetDatum(value)); }
inline Node* make_count(int64 count) { return make_constant(INT8OID, Int64GetDatum(count)); }
inline Node* make_float(double value) { return make_constant(FLOAT8OID, Float8GetDatum(value)); }

// For CustomScanMethods. A State begins with its CustomScanState.
template <class State, const CustomExecMethods& Methods>
Node* create_scan_state(CustomScan* /*plan*/) {
  auto* const scan = reinterpret_cast<CustomScanState*>(new (palloc(sizeof(State))) State{});
  NodeSetTag(scan, T_CustomScanState);
  scan->methods = &Methods;
  return as_node(scan);
}

// Without a cast that changes no bytes, as from varchar to text.
inline Expr* without_relabel(Expr* expression) {
  while (const auto* const cast = PGK_AS(RelabelType, expression)) expression = cast->arg;
  return expression;
}

// The pointers in a list, for as long as it is not changed.
template <class T>
class Items : public std::span<T* const> {
  static_assert(sizeof(ListCell) == sizeof(T*));

 public:
  explicit Items(const List* list)
      : std::span<T* const>(list == NIL ? nullptr : reinterpret_cast<T* const*>(list->elements),
                            list_length(list)) {}
};

// PostgreSQL's walkers, whose callbacks have no prototype before version 16.
using Walker = bool (*)(Node*, void*);

#if PG_VERSION_NUM >= 160000
#define PGK_CALLBACK(type, function) function
#else
#define PGK_CALLBACK(type, function) reinterpret_cast<type (*)()>(function)
#endif

inline bool walk_expression(Node* node, Walker walker, void* context) {
  return expression_tree_walker(node, PGK_CALLBACK(bool, walker), context);
}

// The walker is also called on each subquery, which it may pass over.
inline bool walk_query(Query* query, Walker walker, void* context) {
  return query_tree_walker(query, PGK_CALLBACK(bool, walker), context, 0);
}

// Whether test(node) holds anywhere in an expression or a query, or in their subqueries.
template <class Test>
bool contains(void* tree, Test test) {
  if (tree == nullptr) return false;
  if (test(as_node(tree))) return true;
  const Walker walker = [](Node* child, void* same) {
    return contains(child, *static_cast<Test*>(same));
  };
  Query* const query = PGK_AS(Query, tree);
  return query != nullptr ? walk_query(query, walker, &test)
                          : walk_expression(as_node(tree), walker, &test);
}

// A copy of an expression or a query, with map(child) in place of each child.
template <class Map>
Node* map_children(Node* node, Map map) {
  Node* (*const mutator)(Node*, void*) = [](Node* child, void* same) {
    return (*static_cast<Map*>(same))(child);
  };
  Query* const query = PGK_AS(Query, node);
  return query != nullptr
             ? as_node(query_tree_mutator(query, PGK_CALLBACK(Node*, mutator), &map, 0))
             : expression_tree_mutator(node, PGK_CALLBACK(Node*, mutator), &map);
}

// A copy, in which replace(node) stands for each node for which that is not null.
template <class Replace>
Node* replace_nodes(void* tree, const Replace& replace) {
  if (tree == nullptr) return nullptr;
  if (Node* const other = replace(as_node(tree))) return other;
  return map_children(as_node(tree), [&](Node* child) { return replace_nodes(child, replace); });
}

// The most rows that the query reads of its FROM, in its order; 0 unless that is sure.
inline int sure_limit(const PlannerInfo* root) {
  const Query* const query = root->parse;
  const auto is_known = [](const Node* count) { return count == nullptr || IsA(count, Const); };
  return is_known(query->limitCount) && is_known(query->limitOffset) && query->rowMarks == NIL &&
                 query->limitOption != LIMIT_OPTION_WITH_TIES && root->limit_tuples < INT_MAX
             ? static_cast<int>(std::max(root->limit_tuples, 0.0))
             : 0;
}

// The parts of a condition that must all hold.
inline List* conjuncts_of(Node* condition) {
  if (!is_andclause(condition)) return condition == nullptr ? NIL : list_of(condition);
  List* parts = NIL;
  for (Node* const part : Items<Node>(PGK_AS(BoolExpr, condition)->args))
    parts = list_concat(parts, conjuncts_of(part));
  return parts;
}

// Whether computing an expression surely computes this part of it.
inline bool always_evaluates(Node* expression, const Node* part) {
  if (equal(expression, part)) return true;
  List* operands = NIL;
  if (const auto* const operation = PGK_AS(OpExpr, expression)) operands = operation->args;
  if (const auto* const call = PGK_AS(FuncExpr, expression)) operands = call->args;
  if (const auto* const extreme = PGK_AS(MinMaxExpr, expression)) operands = extreme->args;
  if (const auto* const row = PGK_AS(RowExpr, expression)) operands = row->args;
  if (const auto* const cast = PGK_AS(RelabelType, expression)) operands = list_of(cast->arg);
  if (const auto* const cast = PGK_AS(CoerceViaIO, expression)) operands = list_of(cast->arg);
  if (const auto* const test = PGK_AS(NullTest, expression)) operands = list_of(test->arg);
  if (const auto* const first = PGK_AS(CoalesceExpr, expression))
    operands = list_of(linitial(first->args));
  return std::ranges::any_of(Items<Node>(operands),
                             [&](Node* operand) { return always_evaluates(operand, part); });
}

}  // namespace pgk::postgres

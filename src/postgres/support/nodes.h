// PostgreSQL's nodes and lists, with their types.
#pragma once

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

}  // namespace pgk::postgres

// A partition's rows as edges between the ids in a window function's first two arguments.
#pragma once

#include "postgres/functions/windows.h"

namespace pgk::postgres {

// What a query needs to know of the ids' type.
struct IdType {
  explicit IdType(FunctionCallInfo call);

  uint32_t hash(Datum id);

  Type type;
  Oid collation;
  Ordering ordering;
  FmgrInfo hash_function{};
};

struct Edges {
  std::span<uint32_t> ends;  // two nodes for each row; kNone for NULL
  std::span<Datum> ids;      // of the nodes, which are numbered as they first come
};

// Calls use(row) for each, in order.
Edges read_edges(WindowObject window, size_t rows, IdType& type, Callback<const WindowRow&> use);

}  // namespace pgk::postgres

// Row estimates, where the planner can see the arguments. Elsewhere, ROWS applies: for an unknown
// array PostgreSQL's own estimate is 10, which would mislead.
#include <optional>

#include "postgres/comparison.h"

namespace pgk::postgres {
namespace {

using Number = std::optional<double>;

class Arguments {
 public:
  explicit Arguments(const SupportRequestRows& request)
      : root_(request.root), list_(reinterpret_cast<FuncExpr*>(request.node)->args) {}

  int count() const { return list_length(list_); }

  bool is_null(int i) const {
    const Node* const node = simplified(i);
    return IsA(node, Const) && as<Const>(node).constisnull;
  }

  Number integer(int i) const {
    const Node* const node = simplified(i);
    if (!IsA(node, Const) || as<Const>(node).constisnull) return std::nullopt;
    return DatumGetInt32(as<Const>(node).constvalue);
  }

  // The length of an array's first dimension.
  Number entries(int i) const {
    const Node* const node = simplified(i);
    if (IsA(node, ArrayExpr)) return list_length(as<ArrayExpr>(node).elements);
    if (!IsA(node, Const)) return std::nullopt;
    if (as<Const>(node).constisnull) return 0;
    ArrayType* const array = DatumGetArrayTypeP(as<Const>(node).constvalue);
    return ARR_NDIM(array) == 0 ? 0 : ARR_DIMS(array)[0];
  }

 private:
  template <class T>
  static const T& as(const Node* node) {
    return *reinterpret_cast<const T*>(node);
  }
  const Node* simplified(int i) const {
    auto* const node = static_cast<Node*>(list_nth(list_, i));
    return root_ == nullptr ? node : estimate_expression_value(root_, node);
  }

  PlannerInfo* root_;
  List* list_;
};

Datum answer(FunctionCallInfo fcinfo, Number (*estimate)(const Arguments&)) {
  auto* const request = reinterpret_cast<SupportRequestRows*>(PG_GETARG_POINTER(0));
  if (!IsA(request, SupportRequestRows) || !is_funcclause(request->node))
    PG_RETURN_POINTER(nullptr);
  const Number rows = estimate(Arguments(*request));
  if (!rows) PG_RETURN_POINTER(nullptr);
  request->rows = *rows;
  PG_RETURN_POINTER(request);
}

}  // namespace

// Each entry of the larger side is taken to have about one match.
PGK_SQL_FUNCTION(pg_kernels_join_support) {
  return answer(fcinfo, [](const Arguments& arguments) -> Number {
    const SidesLayout at(arguments.count());
    const Number left = arguments.entries(at.texts(0));
    const Number right = arguments.entries(at.texts(1));
    if (!left || !right) return std::nullopt;
    return std::min(std::max(*left, *right), *left * *right);
  });
}

PGK_SQL_FUNCTION(pg_kernels_best_support) {
  return answer(fcinfo, [](const Arguments& arguments) -> Number {
    const SidesLayout at(arguments.count());
    const Number left = arguments.entries(at.texts(0));
    const Number k = arguments.integer(at.k());
    if (!left || !k) return std::nullopt;
    return *left * std::min(*k, arguments.entries(at.texts(1)).value_or(*k));
  });
}

PGK_SQL_FUNCTION(pg_kernels_clusters_support) {
  return answer(fcinfo, [](const Arguments& arguments) { return arguments.entries(1); });
}

PGK_SQL_FUNCTION(pg_kernels_group_top_k_support) {
  return answer(fcinfo, [](const Arguments& arguments) -> Number {
    if (arguments.is_null(4)) return arguments.entries(0);
    const Number groups = arguments.entries(4);
    const Number k = arguments.integer(3);
    if (!groups || !k) return std::nullopt;
    return *groups * *k;
  });
}

}  // namespace pgk::postgres

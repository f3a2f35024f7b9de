// What the planner is told about the functions that return rows: how many, and at what cost.
#include "postgres/array_planning/array_length.h"
#include "postgres/array_planning/key_casts.h"
#include "postgres/support/nodes.h"
#include "postgres/values/sides_layout.h"

namespace pgk::postgres {
namespace {

// In calls of an operator: a call on ten elements takes about ten microseconds.
constexpr double kCallCost = 200;
constexpr double kEntryCost = 10;

class Arguments {
 public:
  Arguments(PlannerInfo* root, const FuncExpr& call) : root_(root), list_(call.args) {}

  int count() const { return static_cast<int>(list_.size()); }
  double entries(int i) const { return expected_length(root_, simplified(i)); }

  bool is_null(int i) const {
    const auto* const constant = PGK_AS(Const, simplified(i));
    return constant != nullptr && constant->constisnull;
  }

  // An unknown k is taken for 1.
  double k(int i) const {
    const auto* const constant = PGK_AS(Const, simplified(i));
    return constant == nullptr || constant->constisnull ? 1 : DatumGetInt32(constant->constvalue);
  }

 private:
  Node* simplified(int i) const {
    return root_ == nullptr ? list_[i] : estimate_expression_value(root_, list_[i]);
  }

  PlannerInfo* root_;
  Items<Node> list_;
};

struct Size {
  double entries;
  double rows;
};

Datum answer(FunctionCallInfo fcinfo, Size (*estimate)(const Arguments&)) {
  void* const request = PG_GETARG_POINTER(0);
  if (auto* const rows = PGK_AS(SupportRequestRows, request); rows && is_funcclause(rows->node)) {
    rows->rows = estimate({rows->root, *PGK_AS(FuncExpr, rows->node)}).rows;
    PG_RETURN_POINTER(request);
  }
  if (auto* const cost = PGK_AS(SupportRequestCost, request); cost && is_funcclause(cost->node)) {
    const double entries = estimate({cost->root, *PGK_AS(FuncExpr, cost->node)}).entries;
    cost->startup = 0;
    cost->per_tuple = (kCallCost + kEntryCost * entries) * cpu_operator_cost;
    PG_RETURN_POINTER(request);
  }
  return Datum{0};
}

void check_keys(FunctionCallInfo fcinfo, std::initializer_list<KeyArgument> keys) {
  if (const auto* request = PGK_AS(SupportRequestSimplify, PG_GETARG_POINTER(0)))
    refuse_key_casts(*request, keys);
}

void check_both_blocks(FunctionCallInfo fcinfo) {
  if (const auto* request = PGK_AS(SupportRequestSimplify, PG_GETARG_POINTER(0))) {
    const SidesLayout at(list_length(request->fcall->args));
    refuse_key_casts(*request, {{at.blocks(0), "left_blocks"}, {at.blocks(1), "right_blocks"}});
  }
}

}  // namespace

// Each entry of the larger side is taken to have about one match.
PGK_SQL_FUNCTION(pg_kernels_join_support) {
  check_both_blocks(fcinfo);
  return answer(fcinfo, [](const Arguments& arguments) {
    const SidesLayout at(arguments.count());
    const double left = arguments.entries(at.texts(0));
    const double right = arguments.entries(at.texts(1));
    return Size{left + right, std::min(std::max(left, right), left * right)};
  });
}

PGK_SQL_FUNCTION(pg_kernels_best_support) {
  check_both_blocks(fcinfo);
  return answer(fcinfo, [](const Arguments& arguments) {
    const SidesLayout at(arguments.count());
    const double left = arguments.entries(at.texts(0));
    const double right = arguments.entries(at.texts(1));
    return Size{left + right, left * std::min(arguments.k(at.k()), right)};
  });
}

PGK_SQL_FUNCTION(pg_kernels_clusters_support) {
  check_keys(fcinfo, {{3, "blocks"}});
  return answer(fcinfo, [](const Arguments& arguments) {
    const double entries = arguments.entries(1);
    return Size{entries, entries};
  });
}

PGK_SQL_FUNCTION(pg_kernels_group_top_k_support) {
  check_keys(fcinfo, {{1, "group_ids"}, {4, "groups"}});
  return answer(fcinfo, [](const Arguments& arguments) {
    const double entries = arguments.entries(0);
    return Size{entries, arguments.is_null(4) ? entries : arguments.entries(4) * arguments.k(3)};
  });
}

}  // namespace pgk::postgres

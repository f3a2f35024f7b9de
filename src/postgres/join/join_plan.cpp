#include "postgres/join/join_plan.h"

#include <type_traits>

namespace pgk::postgres::join {
namespace {

template <class T>
void append(List*& list, T member) {
  if constexpr (std::is_pointer_v<T>) {
    list = lappend(list, member);
  } else {
    list = lappend(list, makeInteger(static_cast<int>(member)));
  }
}

template <class T>
void take(const List* list, int& next, T& member) {
  void* const node = list_nth(list, next++);
  if constexpr (std::is_pointer_v<T>) {
    member = static_cast<T>(node);
  } else {
    member = static_cast<T>(intVal(node));
  }
}

}  // namespace

void JoinPlan::each_expression(auto&& visit) {
  for (SidePlan& side : sides) visit(side.filter, side.keys);
  visit(term.texts[kOuter], term.texts[kInner], term.options, gate, arguments, pair_filter, cutoffs,
        score_filter, sort_keys, limit, offset, outputs, output_filter);
}

void JoinPlan::each_setting(auto&& visit) {
  for (SidePlan& side : sides) visit(side.hash_functions, side.is_filter_costly, side.guard);
  visit(type, key_collations, term.function, functions, function_oids, has_rejections,
        has_null_scores, sort_clauses, is_presorted, with_ties, demand, least_outer_rows,
        keeps_outer_order, is_repeatable, loop_columns, loop_scans_everything);
}

void JoinPlan::store(CustomScan& scan) {
  each_expression([&](auto... members) { (append(scan.custom_exprs, members), ...); });
  each_setting([&](auto... members) { (append(scan.custom_private, members), ...); });
}

JoinPlan JoinPlan::load(const CustomScan& scan) {
  JoinPlan plan{};
  int next = 0;
  plan.each_expression([&](auto&... members) { (take(scan.custom_exprs, next, members), ...); });
  next = 0;
  plan.each_setting([&](auto&... members) { (take(scan.custom_private, next, members), ...); });
  return plan;
}

}  // namespace pgk::postgres::join

#include "postgres/join/join_plan.h"

#include <type_traits>

#include "postgres/scores/cutoffs.h"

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

KeyOrder key_order_of(const SortGroupClause& clause) {
  return {is_ascending(clause.sortop).value_or(false), clause.nulls_first};
}

bool JoinPlan::may_search_slowly() const {
  // What the inner row adds to a sort key may outweigh any score.
  const auto has_wide_bound = [](const SearchPlan& search) {
    return std::ranges::any_of(Program(search.bound.steps).steps(), [](const Step& step) {
      return step.kind == Step::kInner || step.kind == Step::kUnknown;
    });
  };
  return has_rejections || (is_ranked() && !is_presorted) ||
         (ordering == SearchOrder::kByBound && std::ranges::any_of(searches, has_wide_bound));
}

KeyOrder JoinPlan::key_order() const {
  return key_order_of(*Items<SortGroupClause>(sort_clauses)[0]);
}

void JoinPlan::set_computed(Node* expression) {
  computed_shell = map_children(expression, [&](Node* child) -> Node* {
    computed_parts = lappend(computed_parts, child);
    return nullptr;
  });
}

Node* JoinPlan::computed() const {
  int next = 0;
  return map_children(computed_shell,
                      [&](Node* /*hole*/) { return Items<Node>(computed_parts)[next++]; });
}

void JoinPlan::each_side(auto&& visit) {
  for (SidePlan& side : sides) visit(side);
  for (SearchPlan& search : searches) std::ranges::for_each(search.sides, visit);
}

void JoinPlan::each_expression(auto&& visit) {
  each_side([&](SidePlan& side) { visit(side.filter, side.keys); });
  for (SearchPlan& search : searches) {
    for (Term& term : search.terms) visit(term.texts[kOuter], term.texts[kInner], term.options);
    visit(search.bound.inputs);
  }
  visit(gate, arguments, computed_parts, pair_filter, cutoffs, score_filter, sort_keys,
        order_columns, limit, offset, outputs, output_filter);
}

void JoinPlan::each_setting(auto&& visit) {
  each_side([&](SidePlan& side) {
    visit(side.hash_functions, side.collations, side.is_filter_costly, side.guard);
  });
  for (SearchPlan& search : searches) {
    for (Term& term : search.terms) visit(term.function, term.is_mirrored);
    BoundPlan& bound = search.bound;
    visit(bound.steps, bound.condition, bound.key, bound.term, bound.sum, bound.sign);
  }
  visit(type, has_branches, functions, function_oids, computed_shell, has_rejections,
        has_null_scores, scope, ordering, sort_clauses, is_presorted, with_ties, has_overall_ties,
        demand, least_outer_rows, keeps_outer_order, is_repeatable, loop_columns,
        loop_scans_everything, is_raced, splits_inner);
}

// The first setting is the number of each search's terms.
void JoinPlan::store(CustomScan& scan) {
  List* counts = NIL;
  for (const SearchPlan& search : searches)
    counts = lappend_int(counts, static_cast<int>(search.terms.size()));
  scan.custom_private = list_of(counts);
  each_expression([&](auto... members) { (append(scan.custom_exprs, members), ...); });
  each_setting([&](auto... members) { (append(scan.custom_private, members), ...); });
}

JoinPlan JoinPlan::load(const CustomScan& scan) {
  const List* const counts = Items<List>(scan.custom_private)[0];
  JoinPlan plan{.searches = allocate_zeroed<SearchPlan>(list_length(counts))};
  for (int i = 0; i < list_length(counts); ++i)
    plan.searches[i].terms = allocate<Term>(list_nth_int(counts, i));
  int next = 0;
  plan.each_expression([&](auto&... members) { (take(scan.custom_exprs, next, members), ...); });
  next = 1;
  plan.each_setting([&](auto&... members) { (take(scan.custom_private, next, members), ...); });
  return plan;
}

}  // namespace pgk::postgres::join

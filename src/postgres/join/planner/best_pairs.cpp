#include "postgres/join/planner/best_pairs.h"

#include "postgres/join/planner/conditions.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::join {
namespace {

// The first so many rows of each group, in some order.
struct Wish {
  List* groups = NIL;
  List* sort_keys = NIL;
  List* sort_clauses = NIL;
  Node* limit = nullptr;
  Node* offset = nullptr;
  bool with_ties = false;
  Scope scope = Scope::kEachRow;
  List* conditions = NIL;  // that the first row of a group must meet, or the group is dropped
};

List* keys_of(const PlannerInfo* root, List* clauses) {
  return get_sortgrouplist_exprs(clauses, root->processed_tlist);
}

List* calls_in(const PlannerInfo* root, NodeTag tag) {
  List* found = NIL;
  contains(list_of(as_node(root->processed_tlist), root->parse->havingQual), [&](Node* node) {
    if (nodeTag(node) == tag) found = lappend(found, node);
    return false;
  });
  return found;
}

// Empty for a user's own.
std::string_view name_of(Oid function) {
  return function < FirstGenbkiObjectId ? get_func_name(function) : "";
}

// `max(key) >= value` holds just if the best row's key does.
Node* as_condition_on_best(Node* having, const Extreme& extreme) {
  const auto* const comparison = PGK_AS(OpExpr, having);
  if (comparison == nullptr || list_length(comparison->args) != 2) return nullptr;
  const Items<Node> operands(comparison->args);
  const int place = IsA(operands[0], Aggref) ? 0 : 1;
  const std::optional<bool> is_less = is_ascending(comparison->opno);
  if (!IsA(operands[place], Aggref) || !is_fixed(operands[1 - place]) ||
      contain_agg_clause(operands[1 - place]) || contain_subplans(having) ||
      is_less != (extreme.is_greatest == (place == 1))) {
    return nullptr;
  }
  return replace_nodes(having,
                       [&](Node* node) { return IsA(node, Aggref) ? extreme.key : nullptr; });
}

std::optional<Wish> wish_of_aggregates(const PlannerInfo* root) {
  const Items<Aggref> calls(calls_in(root, T_Aggref));
  if (calls.empty()) return std::nullopt;
  const Aggref& first = *calls[0];
  const std::optional<Extreme> extreme = extreme_of(first);
  const auto is_same = [&](const Aggref* call) {
    return call->aggfnoid == first.aggfnoid && call->aggfilter == nullptr &&
           equal(call->args, first.args);
  };
  if (!extreme || !std::ranges::all_of(calls, is_same)) return std::nullopt;
  Wish wish{keys_of(root, root->parse->groupClause), list_of(extreme->key), list_of(extreme->order),
            make_count(1)};
  for (Node* const having : Items<Node>(PGK_AS(List, root->parse->havingQual))) {
    if (Node* const condition = as_condition_on_best(having, *extreme))
      wish.conditions = lappend(wish.conditions, condition);
  }
  return wish;
}

// As a count that is neither NULL nor negative.
Node* as_count(PlannerInfo* root, Node* most) {
  if (number_of(exprType(most)) != Number::kInteger) return nullptr;
  auto* const count = makeNode(MinMaxExpr);
  count->minmaxtype = INT8OID;
  count->op = IS_GREATEST;
  count->args = list_of(coerce_to_target_type(nullptr, most, exprType(most), INT8OID, -1,
                                              COERCION_IMPLICIT, COERCE_IMPLICIT_CAST, -1),
                        make_count(0));
  count->location = -1;
  return eval_const_expressions(root, as_node(count));
}

std::optional<Wish> wish_of_windows(PlannerInfo* root) {
  const Query* const query = root->parse;
  const Items<WindowFunc> calls(calls_in(root, T_WindowFunc));
  if (calls.empty() || query->distinctClause != NIL || query->limitCount != nullptr)
    return std::nullopt;
  const Items<WindowClause> windows(query->windowClause);
  const WindowClause* const window =
      *std::ranges::find(windows, calls[0]->winref, &WindowClause::winref);
  Wish wish{keys_of(root, window->partitionClause), keys_of(root, window->orderClause),
            window->orderClause};
  for (const WindowFunc* const call : calls) {
    const std::string_view name = name_of(call->winfnoid);
    if (call->winref != window->winref || (name != "row_number" && name != "rank"))
      return std::nullopt;
    wish.with_ties |= name == "rank";
    if (Node* const most = most_wanted_of(call, window)) wish.limit = as_count(root, most);
  }
  return wish.limit == nullptr ? std::nullopt : std::optional(wish);
}

std::optional<Wish> wish_of(PlannerInfo* root) {
  const Query* const query = root->parse;
  if (query->hasTargetSRFs || query->groupingSets != NIL || query->rowMarks != NIL)
    return std::nullopt;
  if (query->hasAggs || query->groupClause != NIL || root->hasHavingQual)
    return wish_of_aggregates(root);
  if (query->hasWindowFuncs) return wish_of_windows(root);
  List* const keys = keys_of(root, query->sortClause);
  if (query->hasDistinctOn)
    return Wish{keys_of(root, query->distinctClause), keys, query->sortClause, make_count(1)};
  if (query->distinctClause != NIL || query->limitCount == nullptr) return std::nullopt;
  return Wish{NIL,
              keys,
              query->sortClause,
              query->limitCount,
              query->limitOffset,
              query->limitOption == LIMIT_OPTION_WITH_TIES,
              Scope::kOverall};
}

// The search breaks ties by position, so the further keys need only order the inner rows.
void presort(const Sides& sides, JoinPlan& plan) {
  List* const further = list_copy_tail(plan.sort_keys, 1);
  const auto is_column = [&](Node* key) { return IsA(key, Var) && sides.of(key) == kInner; };
  plan.is_presorted = further == NIL || (!plan.has_branches && plan.searches[0].terms.size() == 1 &&
                                         std::ranges::all_of(Items<Node>(further), is_column));
  if (plan.is_presorted) plan.order_columns = further;
}

}  // namespace

std::optional<Candidate> recognise_best_pairs(const Pairing& pairing, List* conditions) {
  PlannerInfo* const root = pairing.root;
  if ((pairing.type != JOIN_INNER && pairing.type != JOIN_LEFT) ||
      pairing.join->reloptkind != RELOPT_JOINREL ||
      !bms_is_subset(root->all_baserels, pairing.join->relids) ||
      !has_score(list_of(as_node(root->processed_tlist), root->parse->havingQual))) {
    return std::nullopt;
  }
  const std::optional<Wish> wish = wish_of(root);
  if (!wish || contain_volatile_functions(as_node(root->parse)) ||
      contain_subplans(as_node(list_of(wish->limit, wish->offset))))
    return std::nullopt;
  const Sides sides(root, pairing.inner->relids);
  const auto below = [&](List* expressions) {
    return below_join(expressions, pairing.join->relids,
                      bms_union(pairing.outer->relids, pairing.inner->relids));
  };
  const auto is_one_for_a_row = [&](Node* key) { return is_fixed(key) || sides.of(key) == kOuter; };
  if (!std::ranges::all_of(Items<Node>(wish->groups), is_one_for_a_row)) return std::nullopt;

  const Items<Node> all_keys(below(wish->sort_keys));
  List* keys = NIL;
  List* clauses = NIL;
  for (size_t i = 0; i < all_keys.size(); ++i) {
    if (is_one_for_a_row(all_keys[i])) continue;
    keys = lappend(keys, all_keys[i]);
    clauses = lappend(clauses, Items<SortGroupClause>(wish->sort_clauses)[i]);
  }
  if (keys == NIL || contain_subplans(as_node(keys)) ||
      (wish->scope == Scope::kOverall && linitial(keys) != all_keys[0]))
    return std::nullopt;
  // In a left join, a row whose pairs are all dropped would pass for one that has none.
  const bool is_inner = pairing.type == JOIN_INNER;
  if (is_inner) conditions = list_concat_copy(conditions, below(wish->conditions));
  std::optional<Candidate> candidate =
      make_candidate(sides, conditions, keys, clauses, pairing.inner->rows);
  if (!candidate || candidate->plan.ordering == SearchOrder::kNone) return std::nullopt;
  JoinPlan& plan = candidate->plan;
  plan.limit = wish->limit;
  plan.offset = wish->offset;
  plan.with_ties = wish->with_ties;
  plan.has_overall_ties = wish->with_ties || all_keys.size() > 1;
  plan.scope = is_inner ? wish->scope : Scope::kEachRow;
  candidate->inner = pairing.inner;
  presort(sides, plan);
  return candidate;
}

std::optional<Extreme> extreme_of(const Aggref& call) {
  const std::string_view name = name_of(call.aggfnoid);
  if ((name != "max" && name != "min") || call.aggfilter != nullptr) return std::nullopt;
  const Extreme extreme{as_node(Items<TargetEntry>(call.args)[0]->expr), name == "max",
                        makeNode(SortGroupClause)};
  const TypeCacheEntry* const type = lookup_type_cache(
      exprType(extreme.key), TYPECACHE_LT_OPR | TYPECACHE_GT_OPR | TYPECACHE_EQ_OPR);
  extreme.order->eqop = type->eq_opr;
  extreme.order->sortop = extreme.is_greatest ? type->gt_opr : type->lt_opr;
  return extreme;
}

}  // namespace pgk::postgres::join

#include "postgres/join/planner/cover.h"

#include "postgres/join/planner/elements.h"
#include "postgres/scores/cutoffs.h"
#include "postgres/support/attempt.h"

namespace pgk::postgres::join {
namespace {

// Each has a session in the engine.
constexpr int kMostSearches = 12;
// Keeps planning quick, however the alternatives multiply.
constexpr int kMostTrials = 64;
// With more of the pairs, a search and its tests save too little.
constexpr double kMostShare = 0.5;
// An alternative with less is not worth splitting further.
constexpr double kSmallShare = 1e-3;
// Of a condition on no row, such as `$1 IS NULL`. If it holds, most pairs are wanted anyway.
constexpr double kShareOfGate = 1e-6;

bool reads_elements(void* expression) {
  return has_score(expression,
                   [](const ScoreExpression& score) { return score.term.reads_elements(); });
}

Node* all_of(List* conditions) {
  return conditions == NIL ? nullptr : as_node(make_ands_explicit(conditions));
}

// The outermost part that gives one of its own parts, and has a score in one.
Node* find_choice(Node* expression) {
  Node* found = nullptr;
  contains(expression, [&](Node* node) {
    const auto* const by_cases = PGK_AS(CaseExpr, node);
    if ((IsA(node, MinMaxExpr) || IsA(node, CoalesceExpr) ||
         (by_cases != nullptr && by_cases->arg == nullptr)) &&
        has_score(node) && !contain_subplans(node) &&
        !contains(node, [](Node* part) { return IsA(part, CaseTestExpr); })) {
      found = node;
    }
    return found != nullptr || IsA(node, PlaceHolderVar) || IsA(node, SubPlan);
  });
  return found;
}

Node* with_part(void* expression, const Node* choice, void* part) {
  return replace_nodes(expression,
                       [&](Node* node) { return equal(node, choice) ? as_node(part) : nullptr; });
}

// NIL if there are none.
List* alternatives_of(Node* condition) {
  if (is_orclause(condition)) return PGK_AS(BoolExpr, condition)->args;
  Node* const choice = find_choice(condition);
  if (choice == nullptr) return NIL;
  List* found = NIL;
  if (const auto* const by_cases = PGK_AS(CaseExpr, choice)) {
    for (const CaseWhen* const arm : Items<CaseWhen>(by_cases->args))
      found = lappend(
          found, all_of(list_of(as_node(arm->expr), with_part(condition, choice, arm->result))));
    return lappend(found, with_part(condition, choice, by_cases->defresult));
  }
  const auto* const extreme = PGK_AS(MinMaxExpr, choice);
  for (Node* const part :
       Items<Node>(extreme != nullptr ? extreme->args : PGK_AS(CoalesceExpr, choice)->args))
    found = lappend(found, with_part(condition, choice, part));
  return found;
}

// Null unless it is a constant. A part that has taken another's place may fail.
const Const* folded(PlannerInfo* root, Node* condition) {
  if (guard_for(condition) == Guard::kSubtransaction || contains(condition, [](Node* node) {
        return check_functions_in_node(
            node, [](Oid function, void*) { return function >= FirstGenbkiObjectId; }, nullptr);
      })) {
    return nullptr;
  }
  Node* result = nullptr;
  ErrorData* const error = attempt([&] { result = eval_const_expressions(root, condition); });
  if (error != nullptr && ERRCODE_TO_CATEGORY(error->sqlerrcode) != ERRCODE_DATA_EXCEPTION)
    ReThrowError(error);
  return PGK_AS(Const, result);
}

// An estimate would compute it, and might fail where the query never comes to that.
bool computes_constant(Node* condition) {
  return contains(condition, [](Node* node) {
    return (IsA(node, FuncExpr) || IsA(node, OpExpr) || IsA(node, CoerceViaIO)) && is_fixed(node);
  });
}

class Coverer {
 public:
  explicit Coverer(const Sides& sides) : sides_(sides) {}

  Cover of_condition(List* parts, bool is_alternative = false) {
    Cover best = by_one_search(parts);
    for (int i = 0; i < list_length(parts) && best.choices != NIL; ++i) {
      if (best.share < kSmallShare && !is_sum(best) &&
          (is_alternative || list_length(best.choices) > 1))
        break;
      const std::optional<Cover> split = by_alternatives(parts, i);
      // The estimates for single texts are of whole names, and flatter shorter ones.
      const double handicap = is_sum(best) ? 100 : 1.5;
      if (split && handicap * split->share < best.share) best = *split;
    }
    return best;
  }

  std::optional<Cover> of_order(Node* condition, Node* key, KeyOrder order) {
    if (--trials_ < 0) return std::nullopt;
    const auto* const extreme = PGK_AS(MinMaxExpr, find_choice(key));
    const std::optional<Choice> choice = choose_for_key(sides_, condition, key, order);
    const std::optional<Cover> whole = choice ? std::optional(cover_of(*choice)) : std::nullopt;
    if (whole || extreme == nullptr) return whole;
    Cover all;
    for (Node* const part : Items<Node>(extreme->args)) {
      const auto alone = [&](Node* expression) {
        return with_part(expression, as_node(extreme), part);
      };
      const std::optional<Cover> own = of_order(alone(condition), alone(key), order);
      if (!own || !add(all, *own)) return std::nullopt;
    }
    return all;
  }

 private:
  static Cover cover_of(const Choice& choice) {
    return {list_of(create<Choice>(choice)), choice.prospect.share};
  }
  static bool is_sum(const Cover& cover) {
    return list_length(cover.choices) == 1 &&
           Items<Choice>(cover.choices)[0]->search.terms.size() > 1;
  }

  static bool add(Cover& all, const Cover& more) {
    all = {list_concat_copy(all.choices, more.choices), all.share + more.share};
    return list_length(all.choices) <= kMostSearches;
  }

  std::optional<Cover> by_alternatives(List* parts, int place) {
    Node* const part = Items<Node>(parts)[place];
    // Two such conditions on one array would be taken for conditions on one element.
    Node* const implied = reads_elements(parts) ? nullptr : on_elements(sides_, part);
    List* const alternatives = implied != nullptr                    ? list_of(implied)
                               : mentions_score(sides_.root(), part) ? alternatives_of(part)
                                                                     : NIL;
    if (alternatives == NIL || list_length(alternatives) > trials_) return std::nullopt;
    Cover all;
    for (Node* const alternative : Items<Node>(alternatives)) {
      List* const others = list_delete_nth_cell(list_copy(parts), place);
      if (!add(all, of_condition(list_concat(others, conjuncts_of(alternative)), true)) ||
          all.share > kMostShare)
        return std::nullopt;
    }
    return all;
  }

  // Equalities become its blocks, and conditions on one side its filters. It has no search at all
  // if a part is surely false.
  Cover by_one_search(List* parts) {
    --trials_;
    std::array<SidePlan, 2> own{};
    double share = 1;
    List* rest = NIL;
    for (Node* const part : Items<Node>(parts)) {
      const bool is_gate = is_fixed(part);
      if (const Const* const known = is_gate ? folded(sides_.root(), part) : nullptr) {
        if (known->constisnull || !DatumGetBool(known->constvalue)) return {};
        continue;
      }
      const std::optional<SideIndex> side = is_gate ? kOuter : sides_.of(part);
      const std::optional<Equality> equality = sides_.as_equality(part);
      if ((!side && !equality) || contain_subplans(part)) {
        rest = lappend(rest, part);
        continue;
      }
      if (side) own[*side].filter = lappend(own[*side].filter, part);
      if (equality) add_key(own, *equality);
      share *= is_gate                   ? kShareOfGate
               : computes_constant(part) ? DEFAULT_INEQ_SEL
                                         : selectivity_between(sides_, list_of(part));
    }
    const std::optional<Choice> found =
        has_score(rest) ? choose_for_condition(sides_, all_of(rest)) : std::nullopt;
    Choice choice = found.value_or(Choice{.prospect = {.share = 1}});
    choice.search.sides = own;
    choice.prospect.share *= share;
    return cover_of(choice);
  }

  const Sides& sides_;
  int trials_ = kMostTrials;
};

bool has_terms(const Choice* choice) { return !choice->search.terms.empty(); }

}  // namespace

bool Cover::has_branches() const {
  const SearchPlan& first = Items<Choice>(choices)[0]->search;
  return list_length(choices) > 1 || first.terms[0].reads_elements() ||
         std::ranges::any_of(first.sides, [](const SidePlan& side) {
           return side.filter != NIL || side.keys != NIL;
         });
}

std::optional<Cover> cover_condition(const Sides& sides, List* conditions) {
  if (contain_volatile_functions(as_node(conditions))) return std::nullopt;
  const Cover cover = Coverer(sides).of_condition(conditions);
  return cover.share <= kMostShare && std::ranges::any_of(Items<Choice>(cover.choices), has_terms)
             ? std::optional(cover)
             : std::nullopt;
}

std::optional<Cover> cover_order(const Sides& sides, List* conditions, Node* key, KeyOrder order) {
  if (contain_volatile_functions(as_node(list_of(conditions, key)))) return std::nullopt;
  return Coverer(sides).of_order(all_of(conditions), key, order);
}

void add_key(std::array<SidePlan, 2>& sides, const Equality& equality) {
  for (const SideIndex index : {kOuter, kInner}) {
    SidePlan& side = sides[index];
    side.keys = lappend(side.keys, equality.operands[index]);
    side.hash_functions = lappend_oid(side.hash_functions, equality.hash_functions[index]);
    side.collations = lappend_oid(side.collations, equality.collation);
  }
}

}  // namespace pgk::postgres::join

#include "postgres/index/bitmaps.h"

#include "postgres/scores/failures.h"
#include "postgres/support/growing_array.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::fuzzy {
namespace {

constexpr double kMostProbes = 256;

class Bitmaps {
 public:
  Bitmaps(PlannerInfo* root, std::span<const IndexKeys> indexes, Index security_level)
      : root_(root),
        relation_(indexes[0].index()->rel),
        indexes_(indexes),
        security_level_(security_level) {}

  // Of all rows that meet the condition, and perhaps more; or null.
  Path* find(Node* condition) const {
    check_stack_depth();
    if (!has_score(condition)) return by_other_indexes(condition);
    if (is_andclause(condition)) {
      Path* best = nullptr;
      for (Node* const part : Items<Node>(conjuncts_of(condition)))
        best = cheaper(best, find(part));
      return best;
    }
    if (!is_orclause(condition)) return by_scores(condition);
    List* arms = NIL;
    for (Node* const arm : Items<Node>(PGK_AS(BoolExpr, condition)->args))
      arms = lappend(arms, find(arm));
    return any_of(arms);
  }

 private:
  static Path* cheaper(Path* a, Path* b) {
    return a == nullptr || (b != nullptr && b->total_cost < a->total_cost) ? b : a;
  }

  Path* any_of(List* arms) const {
    if (arms == NIL || list_member_ptr(arms, nullptr)) return nullptr;
    return list_length(arms) == 1 ? Items<Path>(arms)[0]
                                  : &create_bitmap_or_path(root_, relation_, arms)->path;
  }

  Path* by_key(const IndexKeys& keys, const CutoffKey& cutoff) const {
    return &bitmap_of(root_, keys, cutoff.key, keys.index()->indrestrictinfo,
                      relation_->lateral_relids, 1)
                ->path;
  }

  Path* by_scores(Node* condition) const {
    Path* best = nullptr;
    GrowingArray<ScoreExpression> served;
    for (const IndexKeys& keys : indexes_) {
      if (const std::optional<CutoffKey> cutoff = keys.for_condition(condition))
        best = cheaper(best, by_key(keys, *cutoff));
      has_score(condition, [&](const ScoreExpression& call) {
        if (keys.text_in(call)) served.push_back(call);
        return false;
      });
    }
    List* arms = NIL;
    for (const Implied& implied : implied_cutoffs(indexes_[0].sides(), condition, served.items())) {
      Path* arm = nullptr;
      for (const IndexKeys& keys : indexes_) {
        if (keys.text_in(implied.call)) arm = cheaper(arm, by_key(keys, keys.for_cutoff(implied)));
      }
      arms = lappend(arms, arm);
    }
    return cheaper(best, any_of(arms));
  }

  // PostgreSQL plans a copy of the relation that has no other condition.
  Path* by_other_indexes(Node* condition) const {
    RelOptInfo* const alone = create<RelOptInfo>(*relation_);
    alone->baserestrictinfo = alone->joininfo = alone->indexlist = alone->pathlist =
        alone->partial_pathlist = NIL;
    alone->has_eclass_joins = alone->consider_parallel = false;
    for (Node* const part : Items<Node>(conjuncts_of(condition))) {
      RestrictInfo* const own = make_simple_restrictinfo(root_, reinterpret_cast<Expr*>(part));
      own->security_level = security_level_;
      own->leakproof = !contain_leaked_vars(part);
      alone->baserestrictinfo = lappend(alone->baserestrictinfo, own);
    }
    for (const IndexOptInfo* const index : Items<IndexOptInfo>(relation_->indexlist)) {
      if (!index->amhasgetbitmap) continue;
      IndexOptInfo* const copy = create<IndexOptInfo>(*index);
      copy->rel = alone;
      copy->amhasgettuple = false;
      copy->indrestrictinfo = alone->baserestrictinfo;
      alone->indexlist = lappend(alone->indexlist, copy);
    }
    create_index_paths(root_, alone);
    const auto* const scan =
        alone->pathlist == NIL ? nullptr : PGK_AS(BitmapHeapPath, linitial(alone->pathlist));
    return scan == nullptr ? nullptr : scan->bitmapqual;
  }

  PlannerInfo* root_;
  RelOptInfo* relation_;
  std::span<const IndexKeys> indexes_;
  Index security_level_;
};

bool stands_alone(void* expression) {
  return !contain_volatile_functions(as_node(expression)) && !contains(expression, [](Node* node) {
    const auto* const parameter = PGK_AS(Param, node);
    return (parameter != nullptr && parameter->paramkind != PARAM_EXTERN) || IsA(node, SubPlan) ||
           IsA(node, PlaceHolderVar);
  });
}

// Whether it surely has few rows, and reading it once more changes nothing.
bool has_few_probes(const RelOptInfo* probes, const RangeTblEntry* entry) {
  if (probes->tuples > kMostProbes || entry->lateral || entry->securityQuals != NIL) return false;
  if (entry->rtekind == RTE_VALUES) return stands_alone(entry->values_lists);
  if (entry->rtekind == RTE_RELATION)
    return entry->relkind == RELKIND_RELATION && !entry->inh && entry->tablesample == nullptr;
  if (list_length(entry->functions) != 1) return false;
  const auto* const call = PGK_AS(FuncExpr, Items<RangeTblFunction>(entry->functions)[0]->funcexpr);
  return call != nullptr && call->funcid == F_UNNEST_ANYARRAY && stands_alone(call->args) &&
         (IsA(linitial(call->args), Const) || IsA(linitial(call->args), ArrayExpr));
}

// `ARRAY(SELECT row FROM probes)`, as a parameter.
Node* array_of(PlannerInfo* root, Node* row, int number) {
  auto* const query = makeNode(Query);
  query->commandType = CMD_SELECT;
  take_only_entry(query, root->parse, root->simple_rte_array[number]);
  auto* const table = makeNode(RangeTblRef);
  table->rtindex = 1;
  query->jointree = makeFromExpr(list_of(table), nullptr);
  Node* const own = copy_of(row);
  ChangeVarNodes(own, number, 1, 0);
  query->targetList = list_of(makeTargetEntry(reinterpret_cast<Expr*>(own), 1, nullptr, false));
  auto* const link = makeNode(SubLink);
  link->subLinkType = ARRAY_SUBLINK;
  link->subselect = as_node(query);
  link->location = -1;
  return SS_process_sublinks(root, as_node(link), false);
}

}  // namespace

IndexPath* bitmap_of(PlannerInfo* root, const IndexKeys& keys, RestrictInfo* key, List* conditions,
                     Relids outer, double loops) {
  return create_index_path(root, keys.index(), keys.clauses(conditions, key, nullptr), NIL, NIL,
                           NIL, ForwardScanDirection, false, outer, loops, false);
}

Path* bitmap_for(PlannerInfo* root, std::span<const IndexKeys> indexes,
                 const RestrictInfo* condition) {
  return Bitmaps(root, indexes, condition->security_level).find(as_node(condition->clause));
}

Path* bitmap_for_probes(PlannerInfo* root, const IndexKeys& keys, const RestrictInfo* condition,
                        const RestrictInfo* key) {
  const RelOptInfo* const relation = keys.index()->rel;
  int number = 0;
  if (!bms_get_singleton_member(bms_difference(condition->clause_relids, relation->relids),
                                &number) ||
      !bms_is_empty(relation->lateral_relids) || relation->reloptkind != RELOPT_BASEREL) {
    return nullptr;
  }
  const RelOptInfo* const probes = root->simple_rel_array[number];
  const auto is_its_test = [&](const SpecialJoinInfo* join) {
    return join->jointype == JOIN_SEMI && bms_equal(join->syn_righthand, probes->relids) &&
           bms_is_subset(relation->relids, join->syn_lefthand);
  };
  const OpExpr* const one = PGK_AS(OpExpr, key->clause);
  Node* const row = Items<Node>(one->args)[1];
  if (probes == nullptr ||
      std::ranges::none_of(Items<SpecialJoinInfo>(root->join_info_list), is_its_test) ||
      !has_few_probes(probes, root->simple_rte_array[number]) || !stands_alone(row) ||
      can_fail(row)) {
    return nullptr;
  }

  auto* const any = makeNode(ScalarArrayOpExpr);
  any->opno = one->opno;
  any->opfuncid = one->opfuncid;
  any->useOr = true;
  any->args = list_of(Items<Node>(one->args)[0], array_of(root, row, number));
  any->location = -1;
  RestrictInfo* const all = make_simple_restrictinfo(root, &any->xpr);
  all->norm_selec = key->norm_selec;
  IndexPath* const path = bitmap_of(root, keys, all, keys.index()->indrestrictinfo, nullptr, 1);
  const double count = std::max(probes->tuples, 1.0);
  path->indextotalcost *= count;
  path->indexselectivity = std::min(path->indexselectivity * count, 1.0);
  return &path->path;
}

}  // namespace pgk::postgres::fuzzy

#include "postgres/index/paths.h"

#include "postgres/index/bitmaps.h"
#include "postgres/index/columns.h"
#include "postgres/index/methods.h"
#include "postgres/index/race/node.h"
#include "postgres/index/race/path.h"
#include "postgres/scores/estimates.h"
#include "postgres/support/growing_array.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::fuzzy {
namespace {

set_rel_pathlist_hook_type next_hook = nullptr;

// Also of the paths that it has already.
void set_rows(RelOptInfo* relation, double rows) {
  const double factor = rows / std::exchange(relation->rows, rows);
  for (const List* const paths : {relation->pathlist, relation->partial_pathlist}) {
    for (Path* const path : Items<Path>(paths)) path->rows = clamp_row_est(path->rows * factor);
  }
  for (ParamPathInfo* const info : Items<ParamPathInfo>(relation->ppilist))
    info->ppi_rows = clamp_row_est(info->ppi_rows * factor);
}

// PostgreSQL has taken a third of all rows for any cutoff.
void estimate_rows(PlannerInfo* root, RelOptInfo* relation) {
  const double share =
      clauselist_selectivity(root, relation->baserestrictinfo, 0, JOIN_INNER, nullptr);
  set_rows(relation, clamp_row_est(relation->tuples * share));
}

Path* scan_of_bitmap(PlannerInfo* root, RelOptInfo* relation, Path* bitmap, Relids outer,
                     double loops) {
  return &create_bitmap_heap_path(root, relation, bitmap, outer, loops, 0)->path;
}

// A key finds just the rows of one of pg_trgm's operators, which would take longer to test each
// than the search does to find it. PostgreSQL tests only one of two conditions of the same origin.
void stand_in(RestrictInfo* key, RestrictInfo* condition) {
  if (condition->parent_ec == nullptr) condition->parent_ec = makeNode(EquivalenceClass);
  key->parent_ec = condition->parent_ec;
}

// The paths of one index. Row security need not come before a key: the search calls no function on
// a row, and fails on none.
class IndexPaths {
 public:
  IndexPaths(PlannerInfo* root, const IndexKeys& keys, List* rivals)
      : root_(root), keys_(keys), index_(keys.index()), relation_(index_->rel), rivals_(rivals) {
    for (RestrictInfo* const condition : Items<RestrictInfo>(index_->indrestrictinfo)) {
      const std::optional<CutoffKey> cutoff = keys.for_condition(as_node(condition->clause));
      if (!cutoff) continue;
      condition->norm_selec = cutoff->key->norm_selec;
      if (equal(cutoff->call.sql, condition->clause)) stand_in(cutoff->key, condition);
      own_.push_back({*cutoff, condition});
    }
    if (own_.size() > 0) estimate_rows(root, relation_);
  }

  void add() const {
    add_ordered();
    for (const Served& served : own_.items())
      add_unordered(served, index_->indrestrictinfo, relation_->lateral_relids, 1);
    for (RestrictInfo* const condition : Items<RestrictInfo>(relation_->joininfo)) {
      const std::optional<CutoffKey> cutoff = join_clause_is_movable_to(condition, relation_)
                                                  ? keys_.for_condition(as_node(condition->clause))
                                                  : std::nullopt;
      if (!cutoff) continue;
      add_for_each_outer_row({*cutoff, condition});
      add_for_all_probes({*cutoff, condition});
    }
  }

 private:
  struct Served : CutoffKey {
    RestrictInfo* condition;
  };

  // Whether a join is expected to fetch the lesser part of the rows through another index. It may
  // fetch none, while a scan in order would go through them all, with no rival to stop it.
  bool is_narrowed_by_join() const {
    return std::ranges::any_of(Items<Path>(rivals_), [&](const Path* rival) {
      return !bms_is_subset(PATH_REQ_OUTER(rival), relation_->lateral_relids) &&
             most_rows_of(root_, PATH_REQ_OUTER(rival)) * rival->rows < relation_->rows / 2;
    });
  }

  // None if the index cannot give that order.
  std::optional<ScoreExpression> call_for(const PathKey* order, Node* key) const {
    const std::optional<ImpliedOrder> implied = implied_order(keys_.sides(), key);
    if (!implied || implied->call.function().has_ceiling ||
        implied->call.function().result == BOOLOID)
      return std::nullopt;
    const Oid less =
        get_opfamily_member(order->pk_opfamily, exprType(key), exprType(key), BTLessStrategyNumber);
    return is_ascending(less) == true && ascends(order) != implied->is_rising &&
                   keys_.text_in(implied->call)
               ? std::optional(implied->call)
               : std::nullopt;
  }

  // Further sort keys are left to an incremental sort.
  void add_ordered() const {
    if (root_->query_pathkeys == NIL || is_narrowed_by_join()) return;
    PathKey* const order = Items<PathKey>(root_->query_pathkeys)[0];
    for (const auto* const member :
         Items<EquivalenceMember>(members_of(order->pk_eclass, relation_))) {
      if (!bms_equal(member->em_relids, relation_->relids)) continue;
      const std::optional<ScoreExpression> call = call_for(order, as_node(member->em_expr));
      if (!call) continue;
      const Served cutoff = strictest_on(*call);
      IndexPath* const path = create_index_path(
          root_, index_, keys_.clauses(index_->indrestrictinfo, cutoff.key, cutoff.condition),
          list_of(
              keys_.for_order(*call, exprType(as_node(member->em_expr)), order->pk_nulls_first)),
          lappend_int(NIL, index_->nkeycolumns - 1), list_of(order), ForwardScanDirection, false,
          relation_->lateral_relids, 1, false);
      add_path(relation_, with_rival(root_, path, &*call, cutoff.call.oid, rivals_));
    }
  }

  // It has no key if there is no cutoff on that score.
  Served strictest_on(const ScoreExpression& call) const {
    Served best{};
    for (const Served& served : own_.items()) {
      if (served.call.term.is_like(call.term) &&
          (best.key == nullptr || served.key->norm_selec < best.key->norm_selec)) {
        best = served;
      }
    }
    return best;
  }

  void add_unordered(const Served& served, List* conditions, Relids outer, double loops) const {
    IndexPath* const path =
        create_index_path(root_, index_, keys_.clauses(conditions, served.key, served.condition),
                          NIL, NIL, NIL, ForwardScanDirection, false, outer, loops, false);
    Path* const scan = with_rival(root_, path, nullptr, served.call.oid, rivals_);
    // A bitmap cannot be made by turns.
    if (index_->amhasgetbitmap && scan == &path->path) {
      IndexPath* const bitmap = bitmap_of(root_, keys_, served.key, conditions, outer, loops);
      add_path(relation_, scan_of_bitmap(root_, relation_, &bitmap->path, outer, loops));
    }
    add_path(relation_, scan);
  }

  void add_for_each_outer_row(const Served& served) const {
    Relids outer = bms_union(bms_difference(served.condition->clause_relids, relation_->relids),
                             relation_->lateral_relids);
    ParamPathInfo* const info = get_baserel_parampathinfo(root_, relation_, outer);
    if (info == nullptr || !list_member_ptr(info->ppi_clauses, served.condition)) return;
    info->ppi_rows =
        std::min(info->ppi_rows, clamp_row_est(relation_->rows * served.key->norm_selec));
    add_unordered(served, list_concat_copy(index_->indrestrictinfo, info->ppi_clauses), outer,
                  most_rows_of(root_, outer));
  }

  // It has fewer rows than the relation, but all that the join will keep.
  void add_for_all_probes(const Served& served) const {
    Path* const bitmap = index_->amhasgetbitmap
                             ? bitmap_for_probes(root_, keys_, served.condition, served.key)
                             : nullptr;
    if (bitmap == nullptr) return;
    Path* const scan = scan_of_bitmap(root_, relation_, bitmap, nullptr, 1);
    scan->rows = clamp_row_est(scan->rows * PGK_AS(IndexPath, bitmap)->indexselectivity);
    scan->parallel_safe = false;
    add_path(relation_, scan);
  }

  PlannerInfo* root_;
  const IndexKeys& keys_;
  IndexOptInfo* index_;
  RelOptInfo* relation_;
  List* rivals_;
  GrowingArray<Served> own_;  // conditions that read no other relation
};

void add_unions(PlannerInfo* root, RelOptInfo* relation, std::span<const IndexKeys> indexes) {
  for (RestrictInfo* const condition : Items<RestrictInfo>(relation->baserestrictinfo)) {
    if (!has_score(condition->clause) || as_cutoff(as_node(condition->clause))) continue;
    auto* const any = PGK_AS(BitmapOrPath, bitmap_for(root, indexes, condition));
    if (any == nullptr) continue;
    condition->norm_selec = any->bitmapselectivity;
    estimate_rows(root, relation);
    add_path(relation, scan_of_bitmap(root, relation, &any->path, relation->lateral_relids, 1));
  }
}

void on_relation(PlannerInfo* root, RelOptInfo* relation, Index number, RangeTblEntry* entry) {
  if (next_hook != nullptr) next_hook(root, relation, number, entry);
  if (entry->inh || entry->tablesample != nullptr || IS_DUMMY_REL(relation)) return;
  GrowingArray<IndexKeys> indexes;
  for (IndexOptInfo* const index : Items<IndexOptInfo>(relation->indexlist)) {
    if (reinterpret_cast<amcostestimate_function>(index->amcostestimate) !=
            at_border<estimate_costs> ||
        (index->indpred != NIL && !index->predOK)) {
      continue;
    }
    if (const std::optional<index::Kind> kind = kind_in(index->opfamily[index->nkeycolumns - 1]))
      indexes.push_back({root, index, *kind});
  }
  if (indexes.size() == 0) return;
  List* const rivals = possible_rivals(relation);
  for (const IndexKeys& keys : indexes.items()) IndexPaths(root, keys, rivals).add();
  if (indexes[0].index()->amhasgetbitmap) add_unions(root, relation, indexes.items());
}

}  // namespace

void install_hook() {
  RegisterCustomScanMethods(&kRaceMethods);
  next_hook = std::exchange(set_rel_pathlist_hook, at_border<on_relation>);
}

}  // namespace pgk::postgres::fuzzy

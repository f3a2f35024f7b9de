#include "postgres/index/paths.h"

#include "index/features.h"
#include "postgres/index/keys.h"
#include "postgres/index/locale.h"
#include "postgres/index/methods.h"
#include "postgres/index/race/node.h"
#include "postgres/index/race/path.h"
#include "postgres/scores/cutoffs.h"
#include "postgres/support/nodes.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::fuzzy {
namespace {

set_rel_pathlist_hook_type next_hook = nullptr;

// Does not change from row to row of the relation.
bool is_given(PlannerInfo* root, const RelOptInfo* relation, void* expression) {
  return !bms_overlap(pull_varnos(root, as_node(expression)), relation->relids) &&
         !contain_volatile_functions(as_node(expression));
}

// Also of the paths that it has already.
void set_rows(RelOptInfo* relation, double rows) {
  const double factor = rows / std::exchange(relation->rows, rows);
  for (const List* const paths : {relation->pathlist, relation->partial_pathlist}) {
    for (Path* const path : Items<Path>(paths)) path->rows = clamp_row_est(path->rows * factor);
  }
  for (ParamPathInfo* const info : Items<ParamPathInfo>(relation->ppilist))
    info->ppi_rows = clamp_row_est(info->ppi_rows * factor);
}

// The paths of one index.
class IndexPaths {
 public:
  IndexPaths(PlannerInfo* root, IndexOptInfo* index, List* rivals)
      : root_(root),
        relation_(index->rel),
        index_(index),
        family_(index->opfamily[0]),
        rivals_(rivals) {
    const Oid kind_function = get_opfamily_proc(family_, TEXTOID, TEXTOID, 1);
    kind_ = static_cast<index::Kind>(DatumGetInt32(OidFunctionCall0(kind_function)));
  }

  void find_cutoffs() {
    // A cutoff's estimate takes one of the relation's rows to match, and that is of all its rows.
    const double rows = std::exchange(relation_->rows, relation_->tuples);
    for (RestrictInfo* const condition : Items<RestrictInfo>(index_->indrestrictinfo)) {
      if (IndexClause* const clause = as_index_clause(condition)) own_ = lappend(own_, clause);
    }
    for (RestrictInfo* const condition : Items<RestrictInfo>(relation_->joininfo)) {
      IndexClause* const clause =
          join_clause_is_movable_to(condition, relation_) ? as_index_clause(condition) : nullptr;
      if (clause != nullptr) joining_ = lappend(joining_, clause);
    }
    relation_->rows = rows;
  }

  // PostgreSQL has taken a third of all rows for any cutoff.
  void estimate_rows() const {
    if (own_ == NIL) return;
    for (const IndexClause* const clause : Items<IndexClause>(own_))
      clause->rinfo->norm_selec = share_passing(clause);
    const double share =
        clauselist_selectivity(root_, relation_->baserestrictinfo, 0, JOIN_INNER, nullptr);
    set_rows(relation_, clamp_row_est(relation_->tuples * share));
  }

  void add() const {
    add_ordered();
    for (IndexClause* const clause : Items<IndexClause>(own_))
      add_unordered(clause, relation_->lateral_relids, 1);
    for (IndexClause* const clause : Items<IndexClause>(joining_)) add_for_each_outer_row(clause);
  }

 private:
  static double share_passing(const IndexClause* clause) {
    return Items<RestrictInfo>(clause->indexquals)[0]->norm_selec;
  }

  // It reads a page and may warn, so it is asked only once the index could serve.
  bool is_usable() const {
    is_known_usable_ = is_known_usable_ || kind_ != index::Kind::kTrigrams ||
                       index_->hypothetical || has_current_words(index_->indexoid);
    return is_known_usable_;
  }

  // Which of the call's texts is indexed, if the index can search by the call.
  std::optional<int> column_in(const ScoreExpression& call) const {
    const std::optional<measures::Formula>& formula = call.term.measure().formula;
    if (!is_ours(call.function()) || !formula || index::kind_serving(*formula) != kind_)
      return std::nullopt;
    for (const int column : {0, 1}) {
      if (match_index_to_operand(call.term.texts[column], 0, index_) &&
          call.term.may_ask_by(1 - column) &&
          is_given(root_, relation_, list_of(call.term.texts[1 - column], call.term.options))) {
        return column;
      }
    }
    return std::nullopt;
  }

  static Expr* make_key(Oid operation, Node* column, void* value) {
    const Oid function = get_opcode(operation);
    Expr* const key =
        make_opclause(operation, get_func_rettype(function), false, reinterpret_cast<Expr*>(column),
                      static_cast<Expr*>(value), InvalidOid, InvalidOid);
    reinterpret_cast<OpExpr*>(key)->opfuncid = function;
    return key;
  }

  Expr* make_row_key(Strategy strategy, const ScoreExpression& call, int column,
                     Node* setting) const {
    return make_key(get_opfamily_member(family_, TEXTOID, RECORDOID, strategy),
                    call.term.texts[column],
                    make_row(call, column, reinterpret_cast<Expr*>(setting)));
  }

  // The key finds a little more than the condition, which is still tested. So `>`, `=` and numbers
  // of other types mean just what they do in SQL. Row security need not come first: the search
  // calls no function on a row, and fails on none.
  IndexClause* as_index_clause(RestrictInfo* condition) const {
    const std::optional<Cutoff> cutoff = as_cutoff(as_node(condition->clause));
    const std::optional<int> column = cutoff ? column_in(cutoff->score) : std::nullopt;
    if (!cutoff || !column || !is_usable()) return nullptr;
    Node* const bound = eval_const_expressions(
        root_, coerce_to_target_type(nullptr, cutoff->bound, exprType(cutoff->bound), FLOAT8OID, -1,
                                     COERCION_IMPLICIT, COERCE_IMPLICIT_CAST, -1));
    if (bound == nullptr) return nullptr;
    RestrictInfo* const key =
        make_simple_restrictinfo(root_, make_row_key(kReaches, cutoff->score, *column, bound));
    key->norm_selec = selectivity_of(root_, *cutoff);
    auto* const clause = makeNode(IndexClause);
    clause->rinfo = condition;
    clause->indexquals = list_of(key);
    clause->lossy = true;
    return clause;
  }

  // The operator of the index's class that calls this function, if there is one.
  Oid operator_of(Oid function) const {
    for (int16 strategy = kClosestFirst + 1;; ++strategy) {
      const Oid operation = get_opfamily_member(family_, TEXTOID, TEXTOID, strategy);
      if (operation == InvalidOid || get_opcode(operation) == function) return operation;
    }
  }

  // Null if the index cannot give that order.
  Expr* as_order_key(const PathKey* order, const ScoreExpression& call) const {
    const std::optional<int> column = column_in(call);
    const Oid type = call.function().result;
    const Oid less = get_opfamily_member(order->pk_opfamily, type, type, BTLessStrategyNumber);
    if (!column || is_ascending(less) != true || ascends(order) != call.function().is_distance())
      return nullptr;
    if (const Oid operation = operator_of(call.oid);
        operation != InvalidOid && !order->pk_nulls_first)
      return make_key(operation, call.term.texts[*column], call.term.texts[1 - *column]);
    // The plan looks up a comparison for the key's type in the order's family.
    if (type != FLOAT8OID) return nullptr;
    return make_row_key(kClosestFirst, call, *column, makeBoolConst(order->pk_nulls_first, false));
  }

  // Whether a join is expected to fetch the lesser part of the rows through another index. It may
  // fetch none, while a scan in order would go through them all, with no rival to stop it.
  bool is_narrowed_by_join() const {
    return std::ranges::any_of(Items<Path>(rivals_), [&](const Path* rival) {
      return !bms_is_subset(PATH_REQ_OUTER(rival), relation_->lateral_relids) &&
             most_rows_of(root_, PATH_REQ_OUTER(rival)) * rival->rows < relation_->rows / 2;
    });
  }

  // Further sort keys are left to an incremental sort.
  void add_ordered() const {
    if (root_->query_pathkeys == NIL || is_narrowed_by_join()) return;
    PathKey* const order = Items<PathKey>(root_->query_pathkeys)[0];
    for (const auto* const member :
         Items<EquivalenceMember>(members_of(order->pk_eclass, relation_))) {
      if (!bms_equal(member->em_relids, relation_->relids)) continue;
      const std::optional<ScoreExpression> call = as_score(as_node(member->em_expr));
      Expr* const key = call ? as_order_key(order, *call) : nullptr;
      if (!call || key == nullptr || !is_usable()) continue;
      IndexPath* const path = create_index_path(
          root_, index_, cutoff_on(*call), list_of(key), lappend_int(NIL, 0), list_of(order),
          ForwardScanDirection, false, relation_->lateral_relids, 1, false);
      add_path(relation_, with_rival(root_, path, &*call, rivals_));
    }
  }

  // The strictest cutoff on the score of an order, as a list of one clause; or none.
  List* cutoff_on(const ScoreExpression& call) const {
    IndexClause* best = nullptr;
    for (IndexClause* const clause : Items<IndexClause>(own_)) {
      const std::optional<Cutoff> cutoff = as_cutoff(as_node(clause->rinfo->clause));
      if (cutoff && cutoff->score.term.is_like(call.term) &&
          (best == nullptr || share_passing(clause) < share_passing(best))) {
        best = clause;
      }
    }
    return best == nullptr ? NIL : list_of(best);
  }

  void add_unordered(IndexClause* clause, Relids outer, double loops) const {
    IndexPath* const path = create_index_path(root_, index_, list_of(clause), NIL, NIL, NIL,
                                              ForwardScanDirection, false, outer, loops, false);
    Path* const scan = with_rival(root_, path, nullptr, rivals_);
    // A bitmap cannot be made by turns. And one that has lost its detail has the condition tested
    // on whole pages, before row security.
    if (index_->amhasgetbitmap && scan == &path->path &&
        restriction_is_securely_promotable(clause->rinfo, relation_)) {
      add_path(relation_,
               &create_bitmap_heap_path(root_, relation_, &path->path, outer, loops, 0)->path);
    }
    add_path(relation_, scan);
  }

  void add_for_each_outer_row(IndexClause* clause) const {
    Relids outer = bms_union(bms_difference(clause->rinfo->clause_relids, relation_->relids),
                             relation_->lateral_relids);
    ParamPathInfo* const info = get_baserel_parampathinfo(root_, relation_, outer);
    if (info == nullptr || !list_member_ptr(info->ppi_clauses, clause->rinfo)) return;
    info->ppi_rows =
        std::min(info->ppi_rows, clamp_row_est(relation_->rows * share_passing(clause)));
    add_unordered(clause, outer, most_rows_of(root_, outer));
  }

  PlannerInfo* root_;
  RelOptInfo* relation_;
  IndexOptInfo* index_;
  Oid family_;
  List* rivals_;
  index::Kind kind_;
  mutable bool is_known_usable_ = false;
  List* own_ = NIL;      // IndexClauses that read no other relation
  List* joining_ = NIL;  // and those that do
};

void on_relation(PlannerInfo* root, RelOptInfo* relation, Index number, RangeTblEntry* entry) {
  if (next_hook != nullptr) next_hook(root, relation, number, entry);
  if (entry->inh || entry->tablesample != nullptr || IS_DUMMY_REL(relation)) return;
  std::optional<List*> rivals;
  for (IndexOptInfo* const index : Items<IndexOptInfo>(relation->indexlist)) {
    if (reinterpret_cast<amcostestimate_function>(index->amcostestimate) ==
            at_border<estimate_costs> &&
        (index->indpred == NIL || index->predOK)) {
      if (!rivals) rivals = possible_rivals(relation);
      IndexPaths paths(root, index, *rivals);
      paths.find_cutoffs();
      paths.estimate_rows();
      paths.add();
    }
  }
}

}  // namespace

void install_hook() {
  RegisterCustomScanMethods(&kRaceMethods);
  next_hook = std::exchange(set_rel_pathlist_hook, at_border<on_relation>);
}

}  // namespace pgk::postgres::fuzzy

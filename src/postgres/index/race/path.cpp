#include "postgres/index/race/path.h"

#include "index/search/search.h"
#include "postgres/index/race/node.h"
#include "postgres/index/race/referee.h"
#include "postgres/scores/cutoffs.h"
#include "postgres/support/border.h"
#include "postgres/support/nodes.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::fuzzy {
namespace {

// Of the plain scans of a table; 0 for any other path.
size_t size_of(const Path* path) {
  switch (path->pathtype) {
    case T_SeqScan:
      return sizeof(Path);
    case T_IndexScan:
    case T_IndexOnlyScan:
      return sizeof(IndexPath);
    case T_BitmapHeapScan:
      return sizeof(BitmapHeapPath);
    case T_TidScan:
      return sizeof(TidPath);
    case T_TidRangeScan:
      return sizeof(TidRangePath);
    default:
      return 0;
  }
}

bool reads_every_row(const Path* path) {
  const auto* const scan = PGK_AS(IndexPath, path);
  return path->pathtype == T_SeqScan ||
         (scan != nullptr && scan->indexclauses == NIL && scan->indexinfo->indpred == NIL);
}

// Both scans test a row, so a volatile condition would be asked twice.
bool has_filter_to_race(const IndexPath* path) {
  const ParamPathInfo* const joined = path->path.param_info;
  int count = 0;
  for (const List* const conditions :
       {path->indexinfo->indrestrictinfo, joined == nullptr ? NIL : joined->ppi_clauses}) {
    for (const RestrictInfo* const condition : Items<RestrictInfo>(conditions)) {
      if (contain_volatile_functions(as_node(condition->clause))) return false;
      count += condition->pseudoconstant ? 0 : 1;
    }
  }
  return count > list_length(path->indexclauses);
}

Expr* has_at_most(size_t longest, Oid length_function, Node* text) {
  FuncExpr* const length = makeFuncExpr(length_function, INT4OID, list_of(copy_of(text)),
                                        InvalidOid, exprCollation(text), COERCE_EXPLICIT_CALL);
  auto* const most = reinterpret_cast<Expr*>(make_integer(static_cast<int>(longest) + 1));
  return make_opclause(Int4LessOperator, BOOLOID, false, &length->xpr, most, InvalidOid,
                       InvalidOid);
}

// Whether a text can be scored. The bytes of its columns tell without computing it a second time.
Expr* is_short(const ScoreExpression& call, int place) {
  Node* const text = call.term.texts[place];
  const size_t longest = call.function().longest_text;
  List* columns_are_short = NIL;
  for (Node* const column : Items<Node>(pull_var_clause(text, PVC_RECURSE_PLACEHOLDERS))) {
    if (exprType(column) == TEXTOID || exprType(column) == VARCHAROID) {
      columns_are_short =
          lappend(columns_are_short, has_at_most(longest, F_OCTET_LENGTH_TEXT, column));
    }
  }
  Expr* const exactly = has_at_most(longest, F_LENGTH_TEXT, text);
  return columns_are_short == NIL
             ? exactly
             : make_orclause(list_of(make_ands_explicit(columns_are_short), exactly));
}

std::optional<int> indexed_text(const ScoreExpression& call, IndexOptInfo* index) {
  for (const int column : {0, 1}) {
    if (match_index_to_operand(call.term.texts[column], index->nkeycolumns - 1, index))
      return column;
  }
  return std::nullopt;
}

// Who wins must not decide whether a query fails. So the rival treats a text that is too long as
// the index does: it reaches no cutoff, and comes last.
List* sparing_long_texts(List* conditions, IndexOptInfo* index, Oid cutoff) {
  for (int i = 0; i < list_length(conditions); ++i) {
    Node* const condition = Items<Node>(conditions)[i];
    Expr* test = nullptr;
    has_score(condition, [&](const ScoreExpression& call) {
      const std::optional<int> column = indexed_text(call, index);
      if (column && !call.function().takes_any_text() &&
          (call.oid == cutoff || as_cutoff(condition)))
        test = is_short(call, *column);
      return test != nullptr;
    });
    if (test != nullptr) return list_insert_nth(list_copy(conditions), i, test);
  }
  return conditions;
}

Expr* sparing_long_texts(const ScoreExpression& order, IndexOptInfo* index) {
  const ScoreFunction& function = order.function();
  if (function.takes_any_text()) return order.sql;
  const bool is_integer = function.result == INT4OID;
  const Datum last =
      is_integer ? Int32GetDatum(INT32_MAX) : function.value_of(index::kTooLongScore);
  auto* const if_long = makeNode(CaseWhen);
  if_long->expr = make_notclause(is_short(order, indexed_text(order, index).value_or(0)));
  if_long->result = reinterpret_cast<Expr*>(make_constant(function.result, last));
  if_long->location = -1;
  auto* const key = makeNode(CaseExpr);
  key->casetype = function.result;
  key->args = list_of(if_long);
  key->defresult = copy_of(order.sql);
  key->location = -1;
  return &key->xpr;
}

// A condition on no row is tested above the race.
Plan* without_gate(Plan* plan) { return IsA(plan, Result) ? plan->lefttree : plan; }

Plan* make_plan(PlannerInfo* root, RelOptInfo* relation, CustomPath* path, List* output,
                List* /*conditions*/, List* children) {
  Plan* const by_index = without_gate(Items<Plan>(children)[0]);
  Plan* const rival = without_gate(Items<Plan>(children)[1]);
  by_index->targetlist = rival->targetlist = NIL;
  rival->qual = sparing_long_texts(rival->qual, Items<IndexPath>(path->custom_paths)[0]->indexinfo,
                                   linitial_oid(Items<List>(path->custom_private)[2]));
  if (Expr* const key = Items<Expr>(path->custom_private)[1])
    rival->targetlist = list_of(makeTargetEntry(copy_of(key), 1, nullptr, false));
  List* const tie_breakers = Items<List>(path->custom_private)[3];
  for (Expr* const key :
       Items<Expr>(get_sortgrouplist_exprs(tie_breakers, root->processed_tlist))) {
    const auto number = static_cast<AttrNumber>(list_length(rival->targetlist) + 1);
    rival->targetlist =
        lappend(rival->targetlist, makeTargetEntry(copy_of(key), number, nullptr, false));
  }

  auto* const plan = makeNode(CustomScan);
  plan->scan.plan.targetlist = output;
  plan->scan.scanrelid = relation->relid;
  plan->flags = path->flags;
  plan->custom_plans = list_of(by_index, rival);
  plan->custom_private = list_of(Items<List>(path->custom_private)[0], tie_breakers);
  plan->methods = &kRaceMethods;
  return &plan->scan.plan;
}

constexpr CustomPathMethods kPathMethods{.CustomName = kRaceName,
                                         .PlanCustomPath = at_border<make_plan>};

// In the order of RaceSetting.
List* settings_of(PlannerInfo* root, const IndexPath* path, const ScoreExpression* order,
                  const Path* rival) {
  const bool are_nulls_first =
      order != nullptr && Items<PathKey>(path->path.pathkeys)[0]->pk_nulls_first;
  const double head_start = Referee::kHeadStart / std::max(list_length(root->append_rel_list), 1);
  const double rows = rival->parent->tuples;
  const double passing = path->path.rows / std::max(path->indexselectivity, 1 / (rows + 1));
  List* settings = lappend_int(NIL, order == nullptr ? kNoOrder : order->term.function);
  settings = lappend_int(settings, are_nulls_first ? 1 : 0);
  for (const double number : {1e6 * head_start, rows, passing})
    settings = lappend_int(settings, static_cast<int>(std::min<double>(number, INT_MAX)));
  settings = lappend_int(settings, reads_every_row(rival) ? 1 : 0);
  return lappend_int(settings, sure_limit(root));
}

// The further sort clauses, if they are plain columns and decide which rows a small LIMIT takes.
// A first key that is only made of the score, as by rounding, has ties of its own.
List* tie_breakers_of(PlannerInfo* root, const RelOptInfo* relation, const ScoreExpression* order) {
  constexpr int kMostFinalists = 1000;  // so that their copies need no limit on memory
  const int limit = sure_limit(root);
  if (order == nullptr || limit == 0 || limit > kMostFinalists ||
      !bms_equal(relation->relids, root->all_baserels) || root->parse->sortClause == NIL)
    return NIL;
  const Items<Node> keys(get_sortgrouplist_exprs(root->parse->sortClause, root->processed_tlist));
  const auto is_column = [](Node* key) {
    const auto* const column = PGK_AS(Var, without_relabel(reinterpret_cast<Expr*>(key)));
    return column != nullptr && column->varattno > 0;
  };
  return equal(keys[0], order->sql) && std::ranges::all_of(keys.subspan(1), is_column)
             ? list_copy_tail(root->parse->sortClause, 1)
             : NIL;
}

}  // namespace

List* possible_rivals(const RelOptInfo* relation) {
  List* copies = NIL;
  for (const Path* const path : Items<Path>(relation->pathlist)) {
    if (const size_t size = size_of(path); size > 0 && !is_disabled(path))
      copies = lappend(copies, memcpy(palloc(size), path, size));
  }
  return copies;
}

Path* with_rival(PlannerInfo* root, IndexPath* path, const ScoreExpression* order, Oid cutoff,
                 List* rivals) {
  Path* rival = nullptr;
  for (Path* const other : Items<Path>(rivals)) {
    if (bms_equal(PATH_REQ_OUTER(other), PATH_REQ_OUTER(&path->path)) &&
        (rival == nullptr || other->total_cost < rival->total_cost)) {
      rival = other;
    }
  }
  // A search for a cutoff does no more than a scan of every row would.
  if (rival == nullptr || is_disabled(&path->path) || !has_filter_to_race(path) ||
      (order == nullptr && reads_every_row(rival))) {
    return &path->path;
  }

  auto* const race = makeNode(CustomPath);
  race->path = path->path;
  race->path.type = T_CustomPath;
  race->path.pathtype = T_CustomScan;
  race->path.parallel_safe &= rival->parallel_safe;
  // A join under a LIMIT must know that it starts as soon as PostgreSQL's own scan.
  if (order == nullptr && rival->param_info != nullptr)
    race->path.startup_cost = std::min(race->path.startup_cost, rival->startup_cost);
  race->flags = kCustomPathProjects;
  race->custom_paths = list_of(path, rival);
  Expr* const key = order == nullptr ? nullptr : sparing_long_texts(*order, path->indexinfo);
  race->custom_private =
      list_of(settings_of(root, path, order, rival), key, lappend_oid(NIL, cutoff),
              tie_breakers_of(root, path->path.parent, order));
  race->methods = &kPathMethods;
  return &race->path;
}

}  // namespace pgk::postgres::fuzzy

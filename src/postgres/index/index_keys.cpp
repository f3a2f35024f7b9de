#include "postgres/index/index_keys.h"

#include "index/features.h"
#include "postgres/index/keys.h"
#include "postgres/index/locale.h"
#include "postgres/scores/estimates.h"
#include "postgres/scores/possible.h"
#include "postgres/support/growing_array.h"

namespace pgk::postgres::fuzzy {
namespace {

Expr* make_key(Oid operation, Node* column, void* value, Oid collation = InvalidOid) {
  const Oid function = get_opcode(operation);
  Expr* const key =
      make_opclause(operation, get_func_rettype(function), false, reinterpret_cast<Expr*>(column),
                    static_cast<Expr*>(value), InvalidOid, collation);
  reinterpret_cast<OpExpr*>(key)->opfuncid = function;
  return key;
}

IndexClause* make_clause(RestrictInfo* condition, RestrictInfo* key, int column) {
  auto* const clause = makeNode(IndexClause);
  clause->rinfo = condition != nullptr ? condition : key;
  clause->indexquals = list_of(key);
  clause->lossy = condition != nullptr && key->parent_ec == nullptr;
  clause->indexcol = static_cast<AttrNumber>(column);
  return clause;
}

}  // namespace

// It reads a page and may warn, so it is asked only once the index could serve.
bool IndexKeys::is_usable() const {
  is_known_usable_ = is_known_usable_ || kind_ != index::Kind::kTrigrams || index_->hypothetical ||
                     has_current_words(index_->indexoid);
  return is_known_usable_;
}

std::optional<int> IndexKeys::text_in(const ScoreExpression& call) const {
  const std::optional<measures::Formula>& formula = call.term.measure().formula;
  if (!formula || index::kind_serving(*formula) != kind_) return std::nullopt;
  for (const int text : {0, 1}) {
    if (match_index_to_operand(call.term.texts[text], column_, index_) &&
        call.term.may_ask_by(1 - text) &&
        sides_.of(as_node(list_of(call.term.texts[1 - text], call.term.options))) == kOuter &&
        is_usable()) {
      return text;
    }
  }
  return std::nullopt;
}

Expr* IndexKeys::make_row_key(int strategy, const ScoreExpression& call, Node* setting) const {
  const int text = text_in(call).value_or(0);
  return make_key(get_opfamily_member(index_->opfamily[column_], TEXTOID, RECORDOID,
                                      static_cast<int16>(strategy)),
                  call.term.texts[text], make_row(call, text, reinterpret_cast<Expr*>(setting)));
}

// One of the rows is taken to match, and that is of all the table's rows.
CutoffKey IndexKeys::make_cutoff_key(const ScoreExpression& call, Node* bound, double share) const {
  RestrictInfo* const key = make_simple_restrictinfo(root_, make_row_key(kReaches, call, bound));
  const double rows = std::max(index_->rel->tuples, most_rows_of(root_, key->clause_relids));
  key->norm_selec = std::min(share + 1 / rows, 1.0);
  return {call, key};
}

CutoffKey IndexKeys::for_cutoff(const Implied& implied) const {
  const ScoreFunction& function = implied.call.function();
  return make_cutoff_key(implied.call,
                         make_float(to_double(function.value_of(implied.cutoff), function.result)),
                         implied.share);
}

std::optional<CutoffKey> IndexKeys::for_condition(Node* condition) const {
  const std::optional<Cutoff> cutoff = as_cutoff(condition);
  if (cutoff && !cutoff->score.function().has_ceiling) {
    if (!text_in(cutoff->score)) return std::nullopt;
    Node* const given = cutoff->bound != nullptr ? cutoff->bound : make_float(0);
    Node* const bound = eval_const_expressions(
        root_, coerce_to_target_type(nullptr, given, exprType(given), FLOAT8OID, -1,
                                     COERCION_IMPLICIT, COERCE_IMPLICIT_CAST, -1));
    const double share = cutoff->score.term.expected_comparison().measure().share_reaching(
        expected_least_score(root_, *cutoff));
    return bound == nullptr ? std::nullopt
                            : std::optional(make_cutoff_key(cutoff->score, bound, share));
  }
  GrowingArray<ScoreExpression> served;
  has_score(condition, [&](const ScoreExpression& call) {
    if (text_in(call)) served.push_back(call);
    return false;
  });
  const std::span<Implied> implied = implied_cutoffs(sides_, condition, served.items());
  return implied.size() == 1 ? std::optional(for_cutoff(implied[0])) : std::nullopt;
}

// The operator of the index's class that calls this function, if there is one.
Oid IndexKeys::operator_of(Oid function) const {
  for (int16 strategy = kClosestFirst + 1;; ++strategy) {
    const Oid operation =
        get_opfamily_member(index_->opfamily[column_], TEXTOID, TEXTOID, strategy);
    if (operation == InvalidOid || get_opcode(operation) == function) return operation;
  }
}

Expr* IndexKeys::for_order(const ScoreExpression& call, Oid type, bool has_nulls_first) const {
  const int text = text_in(call).value_or(0);
  const Oid operation = has_nulls_first ? InvalidOid : operator_of(call.oid);
  Expr* const key = operation != InvalidOid
                        ? make_key(operation, call.term.texts[text], call.term.texts[1 - text])
                        : make_row_key(kClosestFirst, call, makeBoolConst(has_nulls_first, false));
  // The plan looks up a comparison for this type in the order's family. It never computes the key,
  // since the index's order is exact.
  reinterpret_cast<OpExpr*>(key)->opresulttype = type;
  return key;
}

// Null unless equal values have the hashes that the index has stored.
RestrictInfo* IndexKeys::for_equality(int column, RestrictInfo* condition) const {
  Node* const clause = as_node(condition->clause);
  const std::optional<Equality> equality = sides_.as_equality(clause);
  if (!equality || !match_index_to_operand(equality->operands[kInner], column, index_) ||
      equality->collation != index_->indexcollations[column]) {
    return nullptr;
  }
  Expr* const indexed = Items<TargetEntry>(index_->indextlist)[column]->expr;
  if (equality->hash_functions[kInner] !=
      lookup_type_cache(exprType(as_node(indexed)), TYPECACHE_HASH_PROC)->hash_proc)
    return nullptr;
  FuncExpr* const hash =
      makeFuncExpr(equality->hash_functions[kOuter], INT4OID, list_of(equality->operands[kOuter]),
                   InvalidOid, equality->collation, COERCE_EXPLICIT_CALL);
  const Oid operation =
      get_opfamily_member(index_->opfamily[column], ANYELEMENTOID, INT4OID, kHasHash);
  if (operation == InvalidOid) return nullptr;
  RestrictInfo* const key = make_simple_restrictinfo(
      root_, make_key(operation, as_node(indexed), hash, equality->collation));
  key->norm_selec = clause_selectivity(root_, as_node(condition),
                                       static_cast<int>(index_->rel->relid), JOIN_INNER, nullptr);
  return key;
}

List* IndexKeys::clauses(List* conditions, RestrictInfo* key, RestrictInfo* condition) const {
  List* found = NIL;
  for (int column = 0; column < column_; ++column) {
    for (RestrictInfo* const each : Items<RestrictInfo>(conditions)) {
      RestrictInfo* const hash = for_equality(column, each);
      if (hash == nullptr) continue;
      found = lappend(found, make_clause(key == nullptr || condition != nullptr ? each : nullptr,
                                         hash, column));
      break;
    }
  }
  if (list_length(found) < column_) found = NIL;
  return key == nullptr ? found : lappend(found, make_clause(condition, key, column_));
}

}  // namespace pgk::postgres::fuzzy

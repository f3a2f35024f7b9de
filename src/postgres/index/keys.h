// What a scan is asked, and how the planner spells that.
//
// A scan key is one operator and one value, and a call such as jaro_winkler(name, $1, 0.2) >= 0.9
// has more. So two operators take a row: the function, its other text, a bound or the place of
// NULLs, and then its options.
//
//   name @~ ROW(function, text, bound, options...)           the function reaches the bound
//   name <@~> ROW(function, text, nulls_first, options...)   the closest first
//
// A leading column's equality may have any operator, so it is spelt by its value's hash.
//
//   tenant_id @= hash
#pragma once

#include "postgres/scores/expression.h"
#include "postgres/support/server.h"

namespace pgk::postgres::fuzzy {

// The other operators are distances, and their numbers mean nothing.
enum Strategy : StrategyNumber { kReaches = 1, kClosestFirst = 2, kHasHash = 100 };

struct Key {
  Oid oid;
  const ScoreFunction* function;
  Oid* types;             // of its arguments
  FunctionCallInfo call;  // the first argument is left for a row's text
  NullableDatum setting;  // the bound, or whether NULLs come first

  Datum probe() const { return call->args[1].value; }
  measures::Formula formula() const { return function->measure.read_formula(call); }
  // Then it gives NULL for every row.
  bool has_null_argument() const;
  // With a bound that is not NULL: whether a row of this score passes.
  bool is_reached_by(double score) const;
  // What the function gives for a row's text, which is not NULL.
  Datum evaluate(Datum text) const;
  bool has_same_scores(const Key& other) const;
};

// None if the whole key is NULL.
std::optional<Key> read_key(const ScanKeyData& key);

// `column` is which of the call's texts is the indexed one.
Expr* make_row(const ScoreExpression& call, int column, Expr* setting);

}  // namespace pgk::postgres::fuzzy

// The SQL functions that a Fuzzy Join can search by.
#pragma once

#include <optional>

#include "measures/comparison.h"
#include "postgres/support/server.h"

namespace pgk::postgres::join {

// Takes two texts in either order, and then perhaps options. Strict.
struct ScoreFunction {
  const char* symbol;
  PGFunction address;
  // The measure under a call's options; with no call, under the defaults.
  measures::AnyMeasure (*measure)(FunctionCallInfo call);
};

const ScoreFunction& score_function(int number);

struct ScoreCall {
  Expr* expression;
  int function;  // its number
  Oid oid;
  List* arguments;

  Node* text(int position) const { return static_cast<Node*>(list_nth(arguments, position)); }
  List* options() const { return list_copy_tail(arguments, 2); }
  // Whether they always give the same value, though their texts may be swapped.
  bool is_like(const ScoreCall& other) const;
};

std::optional<ScoreCall> as_score_call(Node* node);

}  // namespace pgk::postgres::join

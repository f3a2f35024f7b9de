// The SQL functions that a Fuzzy Join can search by: ours, pg_trgm's and fuzzystrmatch's. An index
// can search by ours.
#pragma once

#include <optional>
#include <string_view>

#include "measures/comparison.h"
#include "postgres/support/server.h"

namespace pgk::postgres {

// Functions of one family show the same score, each in its own way.
enum class Family { kJaroWinkler, kJaro, kEditDistance, kEditSimilarity, kTrigram, kRecord };

// Takes two texts in either order, and then perhaps options. It gives NULL if either text is NULL.
struct ScoreFunction {
  std::string_view library;
  std::string_view symbol;
  Family family;
  Oid result = FLOAT8OID;  // a boolean is pg_trgm's `%`
  // For a distance: what the score is taken from.
  std::optional<double> origin = {};
  // The function itself must score a longer text, since it may refuse to, or round differently.
  size_t longest_bytes = kMaxLength;
  // Different scores below this may have one value.
  double merges_below = search::kRejected;
  // Whether its last argument is a distance past which its result is not exact.
  bool has_ceiling = false;

  bool is_distance() const { return origin.has_value(); }

  // Rises with the score; a number, even for a boolean.
  double closeness(double score) const;
  Datum value_of(double score) const;
  double closeness_of(Datum value) const;
  double score_of(double value) const { return origin ? *origin - value : value; }
};

const ScoreFunction& score_function(int number);
// Its number. A function is known by its code, whatever its name or schema.
std::optional<int> find_function(Oid oid);

// With no options, under the defaults. `field_count` is for records.
measures::AnyMeasure measure_of(Family family, FunctionCallInfo options = nullptr,
                                size_t field_count = 1);

struct ScoreCall {
  Expr* expression;
  int number;  // of its function
  Oid oid;
  List* arguments;

  const ScoreFunction& function() const { return score_function(number); }
  Node* text(int position) const { return static_cast<Node*>(list_nth(arguments, position)); }
  List* options() const { return list_copy_tail(arguments, 2); }
  // For estimates, and for no encoding. A record's options count where they are constants.
  measures::Comparison expected_comparison() const;
  // Whether they show the same score, though their texts may be swapped.
  bool is_like(const ScoreCall& other) const;
};

std::optional<ScoreCall> as_score_call(Node* node);

}  // namespace pgk::postgres

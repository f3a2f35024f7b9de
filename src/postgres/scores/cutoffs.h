// Conditions that hold from some score up.
#pragma once

#include "postgres/scores/expression.h"

namespace pgk::postgres {

constexpr Oid kFloatFamily = 1970;  // float_ops, which has no macro

// Has one value for all rows of a run, as a constant or a parameter has.
bool is_fixed(Node* expression);

// Whether an operator orders numbers by their rising values, or by their falling ones.
std::optional<bool> is_ascending(Oid comparison);

// `score >= bound` or `distance <= bound`, strict or not and either way round, with a fixed bound.
// Or one of pg_trgm's operators such as `%`, which have none.
struct Cutoff {
  Node* clause;
  ScoreExpression score;
  Node* bound;
  bool is_weaker = false;  // than the equality that it was made from
};

std::optional<Cutoff> as_cutoff(Node* clause);

}  // namespace pgk::postgres

// The plain cutoffs that a condition implies, by the constants in it.
#pragma once

#include <span>

#include "postgres/scores/sides.h"
#include "postgres/support/border.h"

namespace pgk::postgres::fuzzy {

struct Implied {
  ScoreExpression call;
  double cutoff;  // a score
  double share;   // of unrelated texts
};

// Each row that meets the condition reaches one of these. None if there are no such, or if they
// would leave most rows.
std::span<Implied> implied_cutoffs(const Sides& sides, Node* condition,
                                   std::span<const ScoreExpression> served);

// The call whose order a sort key has, and whether the key rises with its score.
struct ImpliedOrder {
  ScoreExpression call;
  bool is_rising;
};
std::optional<ImpliedOrder> implied_order(const Sides& sides, Node* key);

}  // namespace pgk::postgres::fuzzy

// Searches that together find every pair that meets a condition, or that comes first in an order.
//
// OR, greatest(), least(), coalesce() and CASE each give one of their parts. So a condition holds
// only if it does with one of those in their place, and each such alternative has its own search.
#pragma once

#include "postgres/join/planner/search_choice.h"

namespace pgk::postgres::join {

struct Cover {
  List* choices = NIL;
  double share = 0;  // of the pairs of unrelated texts

  // Whether its searches need more of a row than one set of texts.
  bool has_branches() const;
};

std::optional<Cover> cover_condition(const Sides& sides, List* conditions);
std::optional<Cover> cover_order(const Sides& sides, List* conditions, Node* key, KeyOrder order);

void add_key(std::array<SidePlan, 2>& sides, const Equality& equality);

}  // namespace pgk::postgres::join

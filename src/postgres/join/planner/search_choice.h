// Chooses the one search that says most about a condition or a sort key: by a term, or by a sum.
#pragma once

#include "postgres/join/planner/candidate.h"

namespace pgk::postgres::join {

struct Choice {
  SearchPlan search;
  Prospect prospect;
};

// None if no search would rule out a pair.
std::optional<Choice> choose_for_condition(const Sides& sides, Node* condition);
// None if no search's best pairs tend to come first. The condition may be null.
std::optional<Choice> choose_for_key(const Sides& sides, Node* condition, Node* key,
                                     KeyOrder order);

}  // namespace pgk::postgres::join

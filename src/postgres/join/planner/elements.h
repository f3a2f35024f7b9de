// Conditions on any element of an array, as of a list of aliases.
#pragma once

#include "postgres/scores/sides.h"

namespace pgk::postgres::join {

// Whether it has a score, also inside ANY or EXISTS over an array.
bool mentions_score(PlannerInfo* root, void* expression);

// For `EXISTS (SELECT FROM unnest(array) …)` or `text % ANY (array)`: what that implies, with the
// array in the place of its element. It is to be compiled, and must never run. Null for all else.
Node* on_elements(const Sides& sides, Node* condition);

}  // namespace pgk::postgres::join

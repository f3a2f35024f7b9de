#include "postgres/join/executor/guarded.h"

#include "postgres/support/attempt.h"
#include "postgres/support/nodes.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::join {
namespace {

// And not a cancel, a deadlock or a lack of memory.
bool is_about_values(const ErrorData& error) {
  const int category = ERRCODE_TO_CATEGORY(error.sqlerrcode);
  return category == ERRCODE_DATA_EXCEPTION || category == ERRCODE_CARDINALITY_VIOLATION ||
         category == ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION || category == ERRCODE_PLPGSQL_ERROR;
}

}  // namespace

bool succeeds(Guard guard, Callback<> evaluate) {
  const bool is_isolated = guard == Guard::kSubtransaction;
  if (guard == Guard::kNone || (is_isolated && !can_begin_subtransaction())) {
    evaluate();
    return true;
  }
  ErrorData* const error = is_isolated ? attempt_in_subtransaction(evaluate) : attempt(evaluate);
  if (error != nullptr && !is_about_values(*error)) ReThrowError(error);
  return error == nullptr;
}

Bitmapset* parameters_in(List* expressions) {
  Bitmapset* found = nullptr;
  contains(expressions, [&](Node* node) {
    const auto* const parameter = PGK_AS(Param, node);
    if (parameter != nullptr && parameter->paramkind == PARAM_EXEC)
      found = bms_add_member(found, parameter->paramid);
    return false;
  });
  return found;
}

}  // namespace pgk::postgres::join

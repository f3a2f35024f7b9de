// The model of a function that scores pairs by one.
//
// Comparing a large model with the last one would take far longer than the score. A function cannot
// see that a parameter stays the same, since a correlated subquery's or a PL/pgSQL variable's does
// not. The planner can, so the support function marks such a model, by a cast that SQL cannot
// write.
#pragma once

#include "postgres/support/server.h"

namespace pgk::postgres {

constexpr int kModelArgument = 2;

bool has_fixed_model(const FmgrInfo& function);

template <class Cache>
const typename Cache::Model& model_argument(FunctionCallInfo fcinfo, Cache& cache) {
  if (cache.last() != nullptr && has_fixed_model(*fcinfo->flinfo)) return *cache.last();
  return cache.read(PG_GETARG_DATUM(kModelArgument));
}

}  // namespace pgk::postgres

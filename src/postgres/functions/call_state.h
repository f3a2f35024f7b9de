// What a function keeps from one call to the next.
#pragma once

#include "postgres/support/border.h"

namespace pgk::postgres {

// What make() points to. That runs once for all calls from one place in a query, in memory that
// lasts as long.
template <class Make>
auto& made_once(FunctionCallInfo fcinfo, const Make& make) {
  FmgrInfo& function = *fcinfo->flinfo;
  if (function.fn_extra == nullptr) {
    MemoryContext caller = MemoryContextSwitchTo(function.fn_mcxt);
    function.fn_extra = make();
    MemoryContextSwitchTo(caller);
  }
  return *static_cast<decltype(make())>(function.fn_extra);
}

template <class T, class... Arguments>
T& state_of_call(FunctionCallInfo fcinfo, const Arguments&... arguments) {
  return made_once(fcinfo, [&] { return create<T>(arguments...); });
}

inline MemoryContext aggregate_context(FunctionCallInfo fcinfo) {
  MemoryContext context = nullptr;
  if (AggCheckCallContext(fcinfo, &context) == 0) elog(ERROR, "not called by an aggregate");
  return context;
}

}  // namespace pgk::postgres

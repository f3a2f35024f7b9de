// Arguments that are options: each error names the argument, its value and what is allowed.
#pragma once

#include "postgres/support/border.h"

namespace pgk::postgres {

[[noreturn]] void refuse_option(const char* name, const char* allowed, const char* value);

double float_option(NullableDatum given, const char* name, double least, double most);
int int_option(FunctionCallInfo call, int argument, const char* name, int least,
               int most = INT_MAX);
bool bool_option(FunctionCallInfo call, int argument, const char* name);

}  // namespace pgk::postgres

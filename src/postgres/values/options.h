// Arguments that are options: each error names the argument, its value and what is allowed.
#pragma once

#include "measures/jaro_winkler/score.h"
#include "postgres/support/border.h"

namespace pgk::postgres {

[[noreturn]] void refuse_option(const char* name, const char* allowed, const char* value);

double float_option(NullableDatum given, const char* name, double least, double most);
int int_option(FunctionCallInfo call, int argument, const char* name, int least,
               int most = INT_MAX);
bool bool_option(FunctionCallInfo call, int argument, const char* name);

// prefix_weight and variant, which are a function's last two arguments.
jaro_winkler::Formula read_jaro_winkler(FunctionCallInfo fcinfo);

}  // namespace pgk::postgres

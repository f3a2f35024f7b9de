// What all Jaro-Winkler functions read: texts and scoring options.
#pragma once

#include "measures/jaro_winkler/score.h"
#include "postgres/values/arrays.h"
#include "text/encoding.h"

namespace pgk::postgres {

Encoding server_encoding();

// prefix_weight and variant, which are a function's last two arguments.
jaro_winkler::Scoring read_scoring(FunctionCallInfo fcinfo);

// These fail if a text is too long.
Bytes read_text(FunctionCallInfo fcinfo, int argument, const char* name);
Column read_texts(const Array& array);

}  // namespace pgk::postgres

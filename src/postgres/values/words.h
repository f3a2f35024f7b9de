// Puts a text in words, the form that measures/trigram/spelling.h takes. What a letter is, and its
// lower case, depend on the database's locale, just as they do for pg_trgm.
#pragma once

#include "postgres/support/growing_array.h"
#include "runtime/column.h"

namespace pgk::postgres {

// Leaves garbage in the current memory context.
void append_words(Bytes text, GrowingArray<uint8_t>& words);

}  // namespace pgk::postgres

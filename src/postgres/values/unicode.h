// Takes texts from the server's encoding to UTF-8 and back, whatever the search path, and fails on
// none. The bytes of a character that has no equivalent are opaque, as text/utf8.h has them. In
// SQL_ASCII and MULE_INTERNAL that is all beyond ASCII.
#pragma once

#include "postgres/support/growing_array.h"
#include "runtime/column.h"

namespace pgk::postgres {

// The text itself, or one in the current memory context.
Bytes to_utf8(Bytes text);

// Leaves out the characters that the server's encoding lacks, and returns whether there were none.
bool append_from_utf8(Bytes utf8, GrowingArray<uint8_t>& out);

void append_as_opaque(Bytes character, GrowingArray<uint8_t>& utf8);

}  // namespace pgk::postgres

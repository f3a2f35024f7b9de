// Folds the server's texts, as text/fold.h says. These leave garbage in the current memory context.
#pragma once

#include "postgres/support/growing_array.h"
#include "runtime/column.h"

namespace pgk::postgres {

// In UTF-8, so that a measure sees the same in every database.
void append_folded(Bytes text, GrowingArray<uint8_t>& utf8);

// In the server's encoding. A character stays as it is if that lacks what it would fold to.
void append_folded_natively(Bytes text, GrowingArray<uint8_t>& out);

}  // namespace pgk::postgres

// Turns SQL values into keys whose bytes are equal just when DISTINCT takes the values for equal.
#pragma once

#include "postgres/arrays.h"

namespace pgk::postgres {

// Whether a type's own bytes are such keys, -0 and NaN aside.
bool compares_by_bytes(const Type& type, Oid collation);

// Keys for one array, or for two whose keys must agree.
struct KeyColumns {
  Column first;
  Column second;
};

enum class NullKeys {
  kDistinct,  // equal only to each other
  kAnything,  // the caller skips them
};

// Fails if the type has no equality.
KeyColumns equality_keys(const Array& first, const Array* second, Oid collation, NullKeys nulls);

}  // namespace pgk::postgres

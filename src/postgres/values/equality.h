// Turns SQL values into keys whose bytes are equal just when DISTINCT takes the values for equal.
#pragma once

#include "postgres/values/arrays.h"

namespace pgk::postgres {

// Keys for one array, or for two whose keys must agree.
struct KeyColumns {
  Column first;
  Column second;
  bool own_bytes = false;  // no operator of PostgreSQL's was needed
};

enum class NullKeys {
  kDistinct,  // equal only to each other
  kAnything,  // the caller skips them
};

// Whether equality_keys takes the values' own bytes whatever the array is compared with, as long as
// this holds for that too. It then cannot fail.
bool has_byte_keys(const Array& array);

// Fails if the type has no equality.
KeyColumns equality_keys(const Array& first, const Array* second, NullKeys nulls);

}  // namespace pgk::postgres

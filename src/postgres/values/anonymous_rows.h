// Values made by ROW(…), and arrays of them, which PostgreSQL cannot hash. Nor can it compare a
// literal in one, as in ROW('crm', id), whose type stays `unknown`. Elsewhere it takes such a
// literal as a text, and so do we.
#pragma once

#include "postgres/support/server.h"

namespace pgk::postgres {

// No other type holds one: a named type's fields have named types.
inline bool is_anonymous(Oid type) { return type == RECORDOID || type == RECORDARRAYOID; }

// Each gives the value itself if it has no literal at any depth; else a copy in the current memory
// context.
Datum record_with_texts(Datum record);
Datum records_with_texts(Datum records);

inline NullableDatum with_literals_as_texts(NullableDatum value, Oid type) {
  if (value.isnull || !is_anonymous(type)) return value;
  return {type == RECORDOID ? record_with_texts(value.value) : records_with_texts(value.value),
          false};
}

// Fails if the type has none.
FmgrInfo* hash_function_of(Oid type);
// Of a value of an anonymous type that has no literal left. Fails if a field's type has no hash.
uint32_t hash_anonymous(Datum value, Oid type);

}  // namespace pgk::postgres

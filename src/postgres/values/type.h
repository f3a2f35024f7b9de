// How the values of a SQL type are stored.
#pragma once

#include "postgres/support/border.h"

namespace pgk::postgres {

struct Type {
  Type() = default;
  explicit Type(Oid oid);

  Oid oid = InvalidOid;
  Oid base = InvalidOid;  // under any domains
  int16 length = 0;       // negative if it varies
  bool by_value = false;
  char alignment = 0;

  bool is_fixed() const { return length > 0; }
  size_t padded(size_t bytes) const { return att_align_nominal(bytes, alignment); }
  // In an array, padding included.
  size_t stored_size(const char* value) const {
    return padded(length == -1 ? VARSIZE_ANY(value) : is_fixed() ? length : strlen(value) + 1);
  }
  Datum fetch(const char* value) const { return fetch_att(value, by_value, length); }

  // 0 for numbers, and NULL for all else.
  NullableDatum zero() const;
  // Fails if a domain forbids the value.
  void check(NullableDatum value) const;
};

}  // namespace pgk::postgres

// Texts as the measures read them.
#pragma once

#include <string_view>

#include "postgres/values/arrays.h"
#include "text/encoding.h"

namespace pgk::postgres {

Encoding server_encoding();

inline Bytes bytes_of(const void* value) {
  const auto* const stored = static_cast<const char*>(value);
  return {reinterpret_cast<const uint8_t*>(VARDATA_ANY(stored)), VARSIZE_ANY_EXHDR(stored)};
}

inline std::string_view view_of(const void* value) {
  const Bytes bytes = bytes_of(value);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Of more than kMaxLength characters.
bool is_too_long(Bytes text);

// Empty, or all white space: ASCII's, and in UTF-8 also the rest of Unicode's. No locale has a say.
// In a record of several fields, a blank is missing, as NULL is.
bool is_blank(Bytes text);

// These fail if a text is too long. A position counts from 1; 0 is for a text that is in no array.
void require_short(Bytes text, const char* name, size_t position);
Bytes read_text(FunctionCallInfo fcinfo, int argument, const char* name);
// Of a list of texts, or of records, which are the rows of an array of two dimensions.
Column read_texts(const Array& array);

}  // namespace pgk::postgres

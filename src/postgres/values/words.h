// Puts a text in the form that a measure takes. What a letter is, and its lower case, depend on the
// database's locale, just as they do for pg_trgm.
#pragma once

#include "postgres/values/folding.h"
#include "text/speller.h"

namespace pgk::postgres {

// Leaves garbage in the current memory context.
void append_words(Bytes text, GrowingArray<uint8_t>& words);

inline void append_in_form(Form form, Bytes text, GrowingArray<uint8_t>& out) {
  if (form == Form::kFolded) return append_folded(text, out);
  form == Form::kWords ? append_words(text, out) : out.append(text);
}

// The text itself, or one in the current memory context.
inline Bytes in_form(Form form, Bytes text) {
  if (form == Form::kAsGiven) return text;
  GrowingArray<uint8_t> formed;
  append_in_form(form, text, formed);
  return formed.items();
}

}  // namespace pgk::postgres

// A trigram index holds its texts in words, as the locale spelt them when they came. So it keeps a
// fingerprint of how the locale treats their characters, and is not used if that has changed.
#pragma once

#include "postgres/index/storage.h"

namespace pgk::postgres::fuzzy {

// From C++: whether the rows with these letters would be put in the same words now.
bool are_current(const index::Letters& letters);
// From C++: fails unless they are.
void require_current(const index::Letters& letters);

// From C++, while the meta page is being changed: notes the letters of rows that were put in words
// just now. Returns whether the index is outdated from now on, and was not before.
bool record_letters(index::Letters& stored, const index::Letters& seen);

// From PostgreSQL, for an index that is locked. If not, it warns, once in a connection.
bool has_current_words(Oid index);

}  // namespace pgk::postgres::fuzzy

// Who may merge what, and when. README.md argues that no row is lost or missed. For use from C++.
#pragma once

#include "postgres/index/storage.h"

namespace pgk::postgres::fuzzy {

// Turns the pending list into a segment, if it is due. Unless `must_wait`, it leaves that to
// whoever is merging already.
void merge_pending(Storage& storage, bool must_wait);

// Runs work(meta) while all the rows that the index had before are in that meta page's segments,
// which nobody else will touch. Inserts go on meanwhile.
void with_claim(Storage& storage, Callback<const index::Meta&> work);

// Only under a claim.
void merge_claimed(Storage& storage, const index::Meta& claimed);

}  // namespace pgk::postgres::fuzzy

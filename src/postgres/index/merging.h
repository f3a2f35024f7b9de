// Who may merge what, and when. README.md argues that no row is lost or missed. For use from C++.
//
// A merge for which the file cannot grow frees what it wrote, and throws NoRoom. The index is then
// as usable as it was.
#pragma once

#include "index/pending.h"
#include "postgres/index/storage.h"

namespace pgk::postgres::fuzzy {

// Turns the pending list into a segment, if it is due. Unless `must_wait`, it leaves that to
// whoever is merging already.
void merge_pending(Storage& storage, bool must_wait);
// Turns both lists into segments, however short they are.
void merge_all_pending(Storage& storage);

// What the index had at a moment when no merge was under way.
struct Claim {
  index::Meta meta;
  index::Segments segments;
};

// Calls for_list(list) for both pending lists while no row can move, and then work(claim) while
// nobody else will touch those segments. Inserts go on meanwhile. It needs no new page.
void with_claim(Storage& storage, Callback<const index::PendingPostings&> for_list,
                Callback<const Claim&> work);
void with_claim(Storage& storage, Callback<const Claim&> work);

// These are only for claimed segments.
void note_dead_rows(Storage& storage, const index::Segment& counted);
void merge_claimed(Storage& storage, const index::Segments& sources);

}  // namespace pgk::postgres::fuzzy

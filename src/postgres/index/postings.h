// A table's values as the index's postings.
#pragma once

#include <optional>

#include "index/features.h"
#include "postgres/support/border.h"

namespace pgk::postgres::fuzzy {

inline index::Row row_of(const ItemPointerData& place) {
  return {place.ip_blkid.bi_hi, place.ip_blkid.bi_lo, place.ip_posid};
}

inline ItemPointerData place_of(index::Row row) {
  return {{row.block_high, row.block_low}, row.item};
}

// From PostgreSQL: the text that an index of this kind stores, or none if it is too long to score.
// Leaves garbage in the current memory context.
std::optional<Bytes> stored_text(index::Kind kind, Datum value);

// From C++. Its text is in the current memory context. If that is in words, the groups of the
// value's characters are added to `seen`.
index::Posting posting_of(Relation relation, index::Features& features, const Datum* values,
                          const bool* nulls, const ItemPointerData& place, index::Letters& seen);

// From C++: calls use(posting) for each row that the index should have, and returns how many rows
// the table has. With a scan, which it ends, only for the rows of that.
double for_table_postings(Relation table, Relation relation, IndexInfo* info, TableScanDesc scan,
                          index::Features& features, index::Letters& seen,
                          Callback<const index::Posting&> use);

}  // namespace pgk::postgres::fuzzy

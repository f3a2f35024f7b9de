// Appends a row to the pending list.
#include "index/pending.h"
#include "postgres/index/locale.h"
#include "postgres/index/merging.h"
#include "postgres/index/methods.h"
#include "postgres/index/postings.h"
#include "postgres/values/texts.h"

namespace pgk::postgres::fuzzy {
namespace {

void append(Storage& storage, Bytes encoded, const index::Letters& seen) {
  for (bool has_room = false; !has_room;) {
    bool is_due = false;
    bool outdates = false;
    storage.change_meta([&](index::Meta& meta) {
      outdates = meta.version > 1 && record_letters(meta.letters, seen);
      has_room = index::has_room(meta.open, encoded);
      if (has_room) index::append_pending(storage, meta.open, encoded);
      is_due = index::is_due_for_merge(meta.open);
    });
    // Connections that still have the old locale may have plans that use the index.
    if (outdates)
      call_postgres(
          [&] { CacheInvalidateRelcacheByRelid(storage.relation()->rd_index->indrelid); });
    try {
      if (is_due) merge_pending(storage, !has_room);
    } catch (const NoRoom&) {
      if (!has_room) throw;
    }
  }
}

}  // namespace

bool insert(Relation relation, Datum* values, bool* nulls, ItemPointer place, Relation /*table*/,
            IndexUniqueCheck /*check*/, bool /*is_unchanged*/, IndexInfo* /*info*/) {
  MemoryContext own =
      AllocSetContextCreate(CurrentMemoryContext, "fuzzy insert", ALLOCSET_DEFAULT_SIZES);
  MemoryContext outer = MemoryContextSwitchTo(own);
  with_storage(relation, [&](Storage& storage) {
    index::Features features(storage.kind(), server_encoding());
    std::vector<uint8_t> encoded;
    index::Letters seen{};
    posting_of(relation, features, values, nulls, *place, seen)
        .append_to(encoded, storage.has_tenants());
    append(storage, encoded, seen);
  });
  // PostgreSQL has looked for serializable readers, but one may have come and gone since then.
  CheckForSerializableConflictIn(relation, nullptr, InvalidBlockNumber);
  MemoryContextSwitchTo(outer);
  MemoryContextDelete(own);
  return false;
}

}  // namespace pgk::postgres::fuzzy

// VACUUM: clears dead rows, merges segments, and takes back pages.
#include "index/segment.h"
#include "postgres/index/entries.h"
#include "postgres/index/merging.h"
#include "postgres/index/methods.h"

namespace pgk::postgres::fuzzy {
namespace {

void note_dead_rows(Storage& storage, index::Owner owner, uint64_t dead) {
  storage.change_meta([&](index::Meta& meta) {
    for (index::Segment& segment : meta.segments()) {
      if (segment.owner == owner) segment.dead_rows = dead;
    }
  });
}

}  // namespace

IndexBulkDeleteResult* clear_dead_rows(IndexVacuumInfo* info, IndexBulkDeleteResult* result,
                                       IndexBulkDeleteCallback is_dead, void* state) {
  if (result == nullptr) result = create<IndexBulkDeleteResult>();
  const auto clear = [&](std::span<index::Row> rows) {
    call_postgres([&] {
      for (index::Row& row : rows) {
        ItemPointerData place = place_of(row);
        if (row.is_dead() || !is_dead(&place, state)) continue;
        row.item = 0;
        ++result->tuples_removed;
      }
    });
  };
  with_storage(info->index, [&](Storage& storage) {
    with_claim(storage, [&](const index::Meta& claimed) {
      storage.throttle(info->strategy);
      for (const index::Segment& segment : claimed.segments()) {
        const uint64_t dead = index::clear_rows(storage, segment, clear);
        if (dead != segment.dead_rows) note_dead_rows(storage, segment.owner, dead);
      }
    });
  });
  return result;
}

IndexBulkDeleteResult* clean_up(IndexVacuumInfo* info, IndexBulkDeleteResult* result) {
  // Autovacuum analyzes a growing table more often than it vacuums it, and nobody waits for it.
  if (info->analyze_only && !is_autovacuum()) return result;
  if (result == nullptr) result = create<IndexBulkDeleteResult>();
  with_storage(info->index, [&](Storage& storage) {
    with_claim(storage, [&](const index::Meta& claimed) {
      storage.throttle(info->strategy);
      if (!info->analyze_only) storage.sweep(claimed, *result);
      storage.rest();  // so that the merge can use what the sweep found
      merge_claimed(storage, claimed);
    });
    result->num_index_tuples = static_cast<double>(index::live_rows(storage.meta()));
  });
  result->num_pages = RelationGetNumberOfBlocks(info->index);
  return result;
}

}  // namespace pgk::postgres::fuzzy

// VACUUM: clears dead rows, takes back pages, and merges segments if there is room.
#include "index/contents.h"
#include "index/merge.h"
#include "index/segment.h"
#include "postgres/index/merging.h"
#include "postgres/index/methods.h"
#include "postgres/index/postings.h"
#include "postgres/index/room.h"
#include "postgres/index/shrinking.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::fuzzy {
namespace {

struct Space {
  BlockNumber pages;
  double available_bytes;
};

Space space_of(const Storage& storage) {
  Space space{};
  call_postgres([&] {
    space = {RelationGetNumberOfBlocks(storage.relation()), available_bytes(storage.relation())};
  });
  return space;
}

// After a sweep: how much a merge may write, as Segment::bytes counts. It leaves half of what the
// disk has left to the tables.
double room_for_merge(const Storage& storage, const index::Segments& segments) {
  const Space space = space_of(storage);
  double bytes = 0;
  for (const index::Segment& segment : segments) bytes += static_cast<double>(segment.bytes);
  const double used_pages = std::max(static_cast<double>(space.pages) - storage.free_pages(), 1.0);
  return bytes / used_pages * (storage.free_pages() + space.available_bytes / 2 / BLCKSZ);
}

void merge_segments(Storage& storage, bool is_swept) {
  for (bool has_more = true; has_more;) {
    with_claim(storage, [&](const Claim& claim) {
      index::Segments sources = index::choose_for_vacuum(claim.segments, get_float8_infinity());
      if (!sources.empty()) {
        // So that it takes the pages of a merge that was cancelled, and not more.
        if (!std::exchange(is_swept, true)) storage.sweep(claim.meta, claim.segments);
        sources = index::choose_for_vacuum(claim.segments, room_for_merge(storage, claim.segments));
      }
      if (!sources.empty()) merge_claimed(storage, sources);
      has_more = sources.size() == index::kMostSources;
    });
  }
}

// Returns false if the file could not grow.
bool try_merging(const Storage& storage, Callback<> merge) {
  try {
    merge();
    return true;
  } catch (const NoRoom& error) {
    call_postgres([&] {
      ereport(LOG,
              errmsg("index \"%s\" has no room to merge its segments",
                     RelationGetRelationName(storage.relation())),
              errdetail("%s", error.what()));
    });
    return false;
  }
}

// Free pages are kept for the next merge, unless the disk needs them more.
bool should_shrink(Storage& storage, bool had_room) {
  const Space space = space_of(storage);
  return (!had_room || space.available_bytes < double{BLCKSZ} * storage.free_pages()) &&
         storage.is_free(space.pages - 1);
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
    storage.throttle(info->strategy);
    // The lists of version 1 cannot have cleared rows.
    if (storage.meta().version == 1 && !try_merging(storage, [&] { merge_all_pending(storage); }))
      storage.change_meta([](index::Meta& meta) { meta.version = index::kVersion; });
    const auto clear_list = [&](const index::PendingPostings& list) {
      list.clear_rows(storage, clear);
    };
    with_claim(storage, clear_list, [&](const Claim& claim) {
      for (index::Segment segment : claim.segments) {
        const uint64_t dead = index::clear_rows(storage, segment, clear);
        if (std::exchange(segment.dead_rows, dead) != dead) note_dead_rows(storage, segment);
      }
    });
  });
  return result;
}

IndexBulkDeleteResult* clean_up(IndexVacuumInfo* info, IndexBulkDeleteResult* result) {
  // Autovacuum analyzes a growing table more often than it vacuums it, and nobody waits for it.
  if (info->analyze_only && !is_autovacuum()) return result;
  if (result == nullptr) result = create<IndexBulkDeleteResult>();
  bool shrinks = false;
  with_storage(info->index, [&](Storage& storage) {
    storage.throttle(info->strategy);
    if (!info->analyze_only)
      with_claim(storage, [&](const Claim& claim) { storage.sweep(claim.meta, claim.segments); });
    // Dropping a segment whose rows are all dead needs no room, so it is tried in any case.
    bool had_room = try_merging(storage, [&] { merge_all_pending(storage); });
    had_room &= try_merging(storage, [&] { merge_segments(storage, !info->analyze_only); });
    shrinks = should_shrink(storage, had_room);
    result->num_index_tuples =
        static_cast<double>(index::Contents(storage, storage.kind()).live_rows());
    result->pages_newly_deleted += storage.retired_pages();
    result->pages_deleted = result->pages_free = storage.free_pages();
  });
  result->num_pages = RelationGetNumberOfBlocks(info->index);
  if (shrinks) shrink_at_commit(info->index);
  return result;
}

}  // namespace pgk::postgres::fuzzy

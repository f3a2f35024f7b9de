// CREATE INDEX: sorts the table's postings, and writes them as one segment.
#include "index/segment_writer.h"
#include "postgres/index/locale.h"
#include "postgres/index/methods.h"
#include "postgres/index/postings.h"
#include "postgres/index/sorted_bytes.h"
#include "postgres/index/storage.h"

namespace pgk::postgres::fuzzy {
namespace {

enum Phase { kStarting = PROGRESS_CREATEIDX_SUBPHASE_INITIALIZE, kScanning, kSorting, kWriting };

void report(int parameter, int64 value) { pgstat_progress_update_param(parameter, value); }

// What the writer leaves of maintenance_work_mem.
int kilobytes_for_sorting() {
  constexpr int kForWriter = 10 * 1024;
  return std::max(maintenance_work_mem - kForWriter, maintenance_work_mem / 2);
}

void write_segment(Storage& storage, index::Features& features, SortedBytes& sorted) {
  index::Owner owner = 0;
  storage.change_meta([&](index::Meta& meta) { owner = meta.next_owner++; });
  index::SegmentWriter writer(storage, owner, features);
  int64 done = 0;
  while (std::optional<Bytes> encoded = sorted.next()) {
    writer.add(index::Posting::take_from(*encoded));
    report(PROGRESS_CREATEIDX_TUPLES_DONE, ++done);
  }
  const std::optional<index::Segment> segment = writer.finish();
  if (!segment) return;
  storage.change_meta([&](index::Meta& meta) { meta.slots[meta.segment_count++] = *segment; });
}

}  // namespace

IndexBuildResult* build(Relation table, Relation relation, IndexInfo* info) {
  auto* const result = create<IndexBuildResult>();
  with_storage(relation, [&](Storage& storage) {
    storage.create_meta(MAIN_FORKNUM);
    index::Features features(storage.kind(), server_encoding());
    SortedBytes sorted(kilobytes_for_sorting());

    report(PROGRESS_CREATEIDX_SUBPHASE, kScanning);
    std::vector<uint8_t> encoded;
    index::Letters seen{};
    result->heap_tuples = for_table_postings(table, relation, info, nullptr, features, seen,
                                             [&](const index::Posting& posting) {
                                               encoded.clear();
                                               posting.append_to(encoded);
                                               sorted.add(encoded);
                                               ++result->index_tuples;
                                             });

    report(PROGRESS_CREATEIDX_SUBPHASE, kSorting);
    report(PROGRESS_CREATEIDX_TUPLES_TOTAL, static_cast<int64>(result->index_tuples));
    sorted.sort();

    report(PROGRESS_CREATEIDX_SUBPHASE, kWriting);
    write_segment(storage, features, sorted);
    storage.change_meta([&](index::Meta& meta) { record_letters(meta.letters, seen); });
  });
  return result;
}

void build_empty(Relation relation) {
  with_storage(relation, [](Storage& storage) { storage.create_meta(INIT_FORKNUM); });
}

char* name_of_phase(int64 phase) {
  constexpr std::array kNames{"initializing", "scanning table", "sorting texts", "writing texts"};
  return phase >= kStarting && phase <= kWriting ? const_cast<char*>(kNames[phase - kStarting])
                                                 : nullptr;
}

}  // namespace pgk::postgres::fuzzy

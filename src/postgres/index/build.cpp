// CREATE INDEX: each process sorts the postings of its part of the table, and writes a segment.
#include "index/segment_writer.h"
#include "postgres/index/locale.h"
#include "postgres/index/methods.h"
#include "postgres/index/postings.h"
#include "postgres/index/sorted_bytes.h"
#include "postgres/index/storage.h"

namespace pgk::postgres::fuzzy {
namespace {

enum Phase { kStarting = PROGRESS_CREATEIDX_SUBPHASE_INITIALIZE, kScanning, kSorting, kWriting };

// The meta page must have room for their segments, and for those of inserts.
constexpr int kMostWorkers = 31;

struct Tally {
  double table_rows;
  double index_rows;
  bool has_broken_chain;
};

// In shared memory, beside the parallel scan.
struct Shared {
  Oid table;
  Oid index;
  bool is_concurrent;
  int kilobytes;  // for each process
  std::array<Tally, kMostWorkers> tallies;
};

enum SharedKey : uint64 { kShared = 1, kScan };

void report(int parameter, int64 value) { pgstat_progress_update_param(parameter, value); }

void write_segment(Storage& storage, index::Features& features, SortedBytes& sorted) {
  index::Owner owner = 0;
  storage.change_meta([&](index::Meta& meta) { owner = meta.next_owner++; });
  index::SegmentWriter writer(storage, owner, features);
  int64 done = 0;
  while (std::optional<Bytes> encoded = sorted.next()) {
    writer.add(index::Posting::take_from(*encoded, storage.has_tenants()));
    report(PROGRESS_CREATEIDX_TUPLES_DONE, ++done);
  }
  const std::optional<index::Segment> segment = writer.finish();
  if (!segment) return;
  storage.change_meta([&](index::Meta& meta) { meta.slots[meta.segment_count++] = *segment; });
}

// With no scan, of the whole table.
Tally build_part(Relation table, Relation relation, IndexInfo* info, TableScanDesc scan,
                 int kilobytes) {
  constexpr int kForWriter = 10 * 1024;
  Tally tally{};
  with_storage(relation, [&](Storage& storage) {
    index::Features features(storage.kind(), server_encoding());
    SortedBytes sorted(std::max(kilobytes - kForWriter, kilobytes / 2));

    report(PROGRESS_CREATEIDX_SUBPHASE, kScanning);
    std::vector<uint8_t> encoded;
    index::Letters seen{};
    tally.table_rows = for_table_postings(table, relation, info, scan, features, seen,
                                          [&](const index::Posting& posting) {
                                            encoded.clear();
                                            posting.append_to(encoded, storage.has_tenants());
                                            sorted.add(encoded);
                                            ++tally.index_rows;
                                          });

    report(PROGRESS_CREATEIDX_SUBPHASE, kSorting);
    report(PROGRESS_CREATEIDX_TUPLES_TOTAL, static_cast<int64>(tally.index_rows));
    sorted.sort();

    report(PROGRESS_CREATEIDX_SUBPHASE, kWriting);
    write_segment(storage, features, sorted);
    storage.change_meta([&](index::Meta& meta) { record_letters(meta.letters, seen); });
  });
  tally.has_broken_chain = info->ii_BrokenHotChain;
  return tally;
}

Tally build_with_workers(Relation table, Relation relation, IndexInfo* info, int workers) {
  EnterParallelMode();
  ParallelContext* const context =
      CreateParallelContext("pg_kernels", "pg_kernels_build_in_worker", workers);
  Snapshot snapshot =
      info->ii_Concurrent ? RegisterSnapshot(GetTransactionSnapshot()) : SnapshotAny;
  const Size scan_bytes = table_parallelscan_estimate(table, snapshot);
  shm_toc_estimate_chunk(&context->estimator, sizeof(Shared));
  shm_toc_estimate_chunk(&context->estimator, scan_bytes);
  shm_toc_estimate_keys(&context->estimator, 2);
  InitializeParallelDSM(context);

  auto* const shared = new (shm_toc_allocate(context->toc, sizeof(Shared)))
      Shared{RelationGetRelid(table), RelationGetRelid(relation), info->ii_Concurrent,
             maintenance_work_mem / (workers + 1)};
  auto* const scan = static_cast<ParallelTableScanDesc>(shm_toc_allocate(context->toc, scan_bytes));
  table_parallelscan_initialize(table, scan, snapshot);
  shm_toc_insert(context->toc, kShared, shared);
  shm_toc_insert(context->toc, kScan, scan);
  LaunchParallelWorkers(context);

  const int own_kilobytes = maintenance_work_mem - context->nworkers_launched * shared->kilobytes;
  Tally all = build_part(table, relation, info, begin_parallel_scan(table, scan), own_kilobytes);
  WaitForParallelWorkersToFinish(context);
  for (const Tally& own : shared->tallies) {
    all = {all.table_rows + own.table_rows, all.index_rows + own.index_rows,
           all.has_broken_chain || own.has_broken_chain};
  }
  if (info->ii_Concurrent) UnregisterSnapshot(snapshot);
  DestroyParallelContext(context);
  ExitParallelMode();
  return all;
}

// It takes the locks that its leader has.
void build_in_worker(shm_toc* contents) {
  Shared& shared = *static_cast<Shared*>(shm_toc_lookup(contents, kShared, false));
  const LOCKMODE table_lock = shared.is_concurrent ? ShareUpdateExclusiveLock : ShareLock;
  const LOCKMODE index_lock = shared.is_concurrent ? RowExclusiveLock : AccessExclusiveLock;
  Relation table = table_open(shared.table, table_lock);
  Relation relation = index_open(shared.index, index_lock);
  IndexInfo* const info = BuildIndexInfo(relation);
  info->ii_Concurrent = shared.is_concurrent;
  auto* const scan = static_cast<ParallelTableScanDesc>(shm_toc_lookup(contents, kScan, false));
  shared.tallies[ParallelWorkerNumber] =
      build_part(table, relation, info, begin_parallel_scan(table, scan), shared.kilobytes);
  index_close(relation, index_lock);
  table_close(table, table_lock);
}

void create_meta(Relation relation, ForkNumber fork) {
  require_usable_columns(relation);
  with_storage(relation, [&](Storage& storage) { storage.create_meta(fork); });
}

}  // namespace

PGK_EXPORT void pg_kernels_build_in_worker(dsm_segment* /*segment*/, shm_toc* contents) {
  at_border<build_in_worker>(contents);
}

IndexBuildResult* build(Relation table, Relation relation, IndexInfo* info) {
  create_meta(relation, MAIN_FORKNUM);
  const bool may_have_workers =
      ActiveSnapshotSet() && !IsInParallelMode() && RelationGetNumberOfBlocks(table) > 0;
  const int workers = may_have_workers ? plan_create_index_workers(RelationGetRelid(table),
                                                                   RelationGetRelid(relation))
                                       : 0;
  const Tally tally =
      workers > 0 ? build_with_workers(table, relation, info, std::min(workers, kMostWorkers))
                  : build_part(table, relation, info, nullptr, maintenance_work_mem);
  info->ii_BrokenHotChain = tally.has_broken_chain;
  return create<IndexBuildResult>(tally.table_rows, tally.index_rows);
}

void build_empty(Relation relation) { create_meta(relation, INIT_FORKNUM); }

char* name_of_phase(int64 phase) {
  constexpr std::array kNames{"initializing", "scanning table", "sorting texts", "writing texts"};
  return phase >= kStarting && phase <= kWriting ? const_cast<char*>(kNames[phase - kStarting])
                                                 : nullptr;
}

}  // namespace pgk::postgres::fuzzy

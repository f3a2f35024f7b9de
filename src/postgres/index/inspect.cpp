// The functions for administrators: fuzzy_index_check and fuzzy_index_stats.
#include "index/verify.h"
#include "postgres/index/locale.h"
#include "postgres/index/methods.h"
#include "postgres/index/postings.h"
#include "postgres/index/sorted_bytes.h"
#include "postgres/index/storage.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::fuzzy {
namespace {

struct Opened {
  Relation table;
  Relation index;
};

// Locks the table first, as all that change either do. `other_role` may look too, beside the owner.
Opened open_index(Oid oid, Oid other_role) {
  const Oid table_oid = IndexGetRelation(oid, true);
  Relation table = table_oid == InvalidOid ? nullptr : table_open(table_oid, AccessShareLock);
  Relation index = index_open(oid, AccessShareLock);
  const char* const name = RelationGetRelationName(index);
  if (table == nullptr || index->rd_index->indrelid != table_oid ||
      index->rd_rel->relkind != RELKIND_INDEX || index->rd_indam->ambuild != at_border<build>) {
    ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("\"%s\" is not a fuzzy index", name),
            index->rd_rel->relkind == RELKIND_PARTITIONED_INDEX
                ? errhint("Name the index of one partition.")
                : 0);
  }
  if (!has_privs_of_role(GetUserId(), index->rd_rel->relowner) &&
      (other_role == InvalidOid || !has_privs_of_role(GetUserId(), other_role))) {
    aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_INDEX, name);
  }
  const char* fault = nullptr;
  if (RELATION_IS_OTHER_TEMP(index)) fault = "It belongs to another session.";
  if (!RelationIsPermanent(index) && RecoveryInProgress()) fault = "It is not logged.";
  if (!index->rd_index->indisvalid) fault = "It is not valid.";
  if (fault != nullptr) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("cannot inspect index \"%s\"", name), errdetail("%s", fault));
  }
  return {table, index};
}

void close_index(Opened opened) {
  index_close(opened.index, AccessShareLock);
  table_close(opened.table, AccessShareLock);
}

// Sorts by row, and puts what the index has for a row before what the table has.
struct Mention {
  index::Row row;
  uint16_t is_from_table;
  uint64_t hash;
  index::Owner owner;  // of the part of the index that has it
};

[[noreturn]] void refuse_row(index::Row row, const char* fault) {
  const ItemPointerData place = place_of(row);
  throw index::Damage("The table's row (" + std::to_string(ItemPointerGetBlockNumber(&place)) +
                      "," + std::to_string(row.item) + ") " + fault + ".");
}

// An index from before version 2 has no fingerprint, so the check records what it learns of the
// index's words.
void change_letters(Storage& storage, Callback<index::Letters&> change) {
  if (storage.kind() == index::Kind::kTrigrams && !RecoveryInProgress()) {
    storage.change_meta([&](index::Meta& meta) {
      meta.version = std::max(meta.version, index::kVersion);
      change(meta.letters);
    });
  }
}

void compare_mentions(Storage& storage, SortedBytes& sorted,
                      const std::vector<index::Owner>& owners) {
  Mention last{};
  size_t count = 0;  // of the index's mentions of that row
  while (const std::optional<Bytes> bytes = sorted.next()) {
    Mention mention{};
    memcpy(&mention, bytes->data(), sizeof(mention));
    if (!std::ranges::binary_search(owners, mention.owner)) continue;
    if (mention.row != last.row) count = 0;
    if (mention.is_from_table == 0) {
      ++count;
    } else if (count != 1) {
      refuse_row(mention.row, count == 0 ? "is not in the index" : "is in the index twice");
    } else if (mention.hash != last.hash) {
      change_letters(storage, [](index::Letters& letters) { letters.is_outdated = 1; });
      refuse_row(mention.row, "has another text in the index");
    }
    last = mention;
  }
}

// The snapshot is older than the reading of the meta page, so that has all of its rows.
void check(Opened opened, Snapshot snapshot) {
  IndexInfo* const info = BuildIndexInfo(opened.index);
  info->ii_Concurrent = true;  // as that kind of build does, it reads by a snapshot
  with_storage(opened.index, [&](Storage& storage) {
    require_current(storage.meta().letters);
    index::Features features(storage.kind(), server_encoding());
    SortedBytes sorted(maintenance_work_mem);
    const auto mention = [&](const index::Posting& posting, index::Owner owner,
                             bool is_from_table) {
      const uint64_t hash =
          hash_bytes_extended(posting.text.data(), static_cast<int>(posting.text.size()),
                              uint64_t{posting.tenant} << 32 | posting.size);
      sorted.add(index::raw_item(Mention{posting.row, is_from_table, hash, owner}));
    };
    const std::vector<index::Owner> owners = index::verify(
        storage, features,
        [&](const index::Posting& posting, index::Owner owner) { mention(posting, owner, false); });
    index::Letters seen{};
    TableScanDesc scan = nullptr;
    call_postgres(
        [&] { scan = table_beginscan_strat(opened.table, snapshot, 0, nullptr, true, true); });
    for_table_postings(
        opened.table, opened.index, info, scan, features, seen,
        [&](const index::Posting& posting) { mention(posting, index::kMetaOwner, true); });
    sorted.sort();
    compare_mentions(storage, sorted, owners);
    change_letters(storage, [&](index::Letters& letters) { record_letters(letters, seen); });
  });
}

// An index over broken HOT chains has the texts of their newest rows only.
void require_usable(Relation index, Snapshot snapshot) {
  if (index->rd_index->indcheckxmin &&
      !TransactionIdPrecedes(HeapTupleHeaderGetXmin(index->rd_indextuple->t_data),
                             snapshot->xmin)) {
    ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
            errmsg("index \"%s\" is too new for this transaction to check",
                   RelationGetRelationName(index)));
  }
}

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_fuzzy_index_check) {
  const Opened opened = open_index(PG_GETARG_OID(0), InvalidOid);
  Snapshot snapshot = RegisterSnapshot(GetTransactionSnapshot());
  if (IsolationUsesXactSnapshot()) require_usable(opened.index, snapshot);
  // The index's expressions are its owner's code, and run with the owner's rights.
  Oid user = InvalidOid;
  int security = 0;
  GetUserIdAndSecContext(&user, &security);
  SetUserIdAndSecContext(opened.table->rd_rel->relowner, security | SECURITY_RESTRICTED_OPERATION);
  const int settings = NewGUCNestLevel();
  restrict_search_path();
  check(opened, snapshot);
  AtEOXact_GUC(false, settings);
  SetUserIdAndSecContext(user, security);
  UnregisterSnapshot(snapshot);
  close_index(opened);
  PG_RETURN_VOID();
}

PGK_SQL_FUNCTION(pg_kernels_fuzzy_index_stats) {
  TupleDesc columns = nullptr;
  if (get_call_result_type(fcinfo, nullptr, &columns) != TYPEFUNC_COMPOSITE)
    elog(ERROR, "the result must be a row");
  const Opened opened = open_index(PG_GETARG_OID(0), ROLE_PG_STAT_SCAN_TABLES);
  uint32_t version = 0;
  size_t segments = 0;
  uint64_t rows = 0;
  uint64_t pending = 0;
  uint64_t dead = 0;
  with_storage(opened.index, [&](Storage& storage) {
    const index::Contents contents(storage, storage.kind());
    version = contents.meta().version;
    segments = contents.segments().size();
    rows = contents.live_rows();
    contents.for_pending([&](const index::Posting& /*posting*/) { ++pending; });
    dead = contents.meta().open.rows + contents.meta().sealed.rows - pending;
    for (const index::Segment& segment : contents.segments()) dead += segment.dead_rows;
  });
  close_index(opened);

  std::array values{Int32GetDatum(version), Int32GetDatum(segments), Int64GetDatum(rows),
                    Int64GetDatum(pending), Int64GetDatum(dead)};
  std::array<bool, values.size()> nulls{};
  return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values.data(), nulls.data()));
}

}  // namespace pgk::postgres::fuzzy

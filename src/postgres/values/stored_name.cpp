#include "postgres/values/stored_name.h"

#include "postgres/support/versions.h"

namespace pgk::postgres {
namespace {

enum Tag : uint32 { kBytes, kNull, kRead, kStored };

struct Chunk {
  bool found = false;
  TransactionId writer = InvalidTransactionId;
  CommandId command = InvalidCommandId;  // only while the writer is this transaction
  ItemPointerData place{};
};

Chunk first_chunk(Relation toast, Oid value) {
  Chunk chunk;
  if (toast->rd_tableam != GetHeapamTableAmRoutine()) return chunk;
  Relation* indexes = nullptr;
  int index_count = 0;
  const int valid = toast_open_indexes(toast, AccessShareLock, &indexes, &index_count);
  std::array<ScanKeyData, 2> keys{};
  ScanKeyInit(keys.data(), 1, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value));
  ScanKeyInit(&keys[1], 2, BTEqualStrategyNumber, F_INT4EQ, Int32GetDatum(0));
  SnapshotData snapshot{};
  SysScanDesc scan = systable_beginscan_ordered(toast, indexes[valid], toast_snapshot(snapshot),
                                                keys.size(), keys.data());
  if (HeapTuple tuple = systable_getnext_ordered(scan, ForwardScanDirection)) {
    chunk = {
        .found = true, .writer = HeapTupleHeaderGetRawXmin(tuple->t_data), .place = tuple->t_self};
    if (TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(tuple->t_data)))
      chunk.command = HeapTupleHeaderGetCmin(tuple->t_data);
  }
  systable_endscan_ordered(scan);
  toast_close_indexes(indexes, index_count, AccessShareLock);
  return chunk;
}

}  // namespace

StoredName::StoredName(const char* purpose, size_t longest) : longest_(longest) {
  initStringInfo(&bytes_);
  add({reinterpret_cast<const uint8_t*>(purpose), strlen(purpose)});
  add_numbers({MyDatabaseId});
}

void StoredName::add_numbers(std::initializer_list<uint32> numbers) {
  appendBinaryStringInfo(&bytes_, reinterpret_cast<const char*>(numbers.begin()),
                         static_cast<int>(numbers.size() * sizeof(uint32)));
  is_valid_ = is_valid_ && bytes().size() <= longest_;
}

void StoredName::add(Bytes bytes) {
  add_numbers({kBytes, static_cast<uint32>(bytes.size())});
  is_valid_ = is_valid_ && this->bytes().size() + bytes.size() <= longest_;
  if (!is_valid_) return;
  appendBinaryStringInfo(&bytes_, reinterpret_cast<const char*>(bytes.data()),
                         static_cast<int>(bytes.size()));
}

void StoredName::add(const Array& array) {
  if (!is_valid_) return;
  if (array.is_null()) return add_numbers({kNull});
  add_numbers({array.is_read() ? kRead : kStored, array.type.oid});
  if (!array.is_read()) return add_stored(array.given);
  // A row may hold a compressed array that is far too long for a name once it is read.
  const auto* const given = static_cast<const char*>(DatumGetPointer(array.given));
  const char* const value =
      VARATT_IS_EXTERNAL(given) ? reinterpret_cast<const char*>(array.raw) : given;
  add({reinterpret_cast<const uint8_t*>(value), VARSIZE_ANY(value)});
}

void StoredName::add_stored(Datum pointer) {
  varatt_external value{};
  VARATT_EXTERNAL_GET_POINTER(value, DatumGetPointer(pointer));
  Relation toast = table_open(value.va_toastrelid, AccessShareLock);
  const Chunk chunk = first_chunk(toast, value.va_valueid);
  const auto [tablespace, file] = file_of(toast);
  table_close(toast, AccessShareLock);

  is_valid_ = is_valid_ && chunk.found && stored_count_ < kMostStored;
  if (!is_valid_) return;
  toast_relations_[stored_count_++] = value.va_toastrelid;
  add_numbers({value.va_toastrelid, tablespace, file, value.va_valueid,
               static_cast<uint32>(value.va_rawsize), value.va_extinfo, chunk.writer, chunk.command,
               ItemPointerGetBlockNumber(&chunk.place), ItemPointerGetOffsetNumber(&chunk.place)});
}

size_t unread_bytes(std::initializer_list<const Array*> arrays) {
  size_t bytes = 0;
  for (const Array* array : arrays) {
    if (array != nullptr && !array->is_read()) bytes += toast_raw_datum_size(array->given);
  }
  return bytes;
}

Oid table_of_toast_relation(Oid toast_relation) {
  std::array<ScanKeyData, 2> keys{};
  ScanKeyInit(keys.data(), Anum_pg_depend_classid, BTEqualStrategyNumber, F_OIDEQ,
              ObjectIdGetDatum(RelationRelationId));
  ScanKeyInit(&keys[1], Anum_pg_depend_objid, BTEqualStrategyNumber, F_OIDEQ,
              ObjectIdGetDatum(toast_relation));
  Relation dependencies = table_open(DependRelationId, AccessShareLock);
  SysScanDesc scan = systable_beginscan(dependencies, DependDependerIndexId, true, nullptr,
                                        keys.size(), keys.data());
  Oid table = InvalidOid;
  while (HeapTuple tuple = systable_getnext(scan)) {
    const auto* const row = reinterpret_cast<Form_pg_depend>(GETSTRUCT(tuple));
    if (row->refclassid == RelationRelationId && row->deptype == DEPENDENCY_INTERNAL)
      table = row->refobjid;
  }
  systable_endscan(scan);
  table_close(dependencies, AccessShareLock);
  return table;
}

}  // namespace pgk::postgres

#include "postgres/values/anonymous_rows.h"

#include "postgres/support/border.h"

namespace pgk::postgres {
namespace {

struct Values {
  Datum* datums = nullptr;
  bool* nulls = nullptr;
  int count = 0;
};

Values elements_of(ArrayType* records) {
  Values values;
  deconstruct_array(records, RECORDOID, -1, false, TYPALIGN_DOUBLE, &values.datums, &values.nulls,
                    &values.count);
  return values;
}

// The caller releases it.
TupleDesc description_of(HeapTupleHeader record) {
  return lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(record), HeapTupleHeaderGetTypMod(record));
}

Values fields_of(HeapTupleHeader record, TupleDesc fields) {
  HeapTupleData tuple{};
  tuple.t_len = HeapTupleHeaderGetDatumLength(record);
  tuple.t_data = record;
  const Values values{allocate<Datum>(fields->natts).data(), allocate<bool>(fields->natts).data(),
                      fields->natts};
  heap_deform_tuple(&tuple, fields, values.datums, values.nulls);
  return values;
}

TupleDesc with_text_fields(TupleDesc fields) {
  List* names = NIL;
  List* types = NIL;
  List* modifiers = NIL;
  List* collations = NIL;
  for (int i = 0; i < fields->natts; ++i) {
    const Form_pg_attribute field = TupleDescAttr(fields, i);
    const bool becomes_text = field->atttypid == UNKNOWNOID;
    names = lappend(names, makeString(NameStr(field->attname)));
    types = lappend_oid(types, becomes_text ? TEXTOID : field->atttypid);
    modifiers = lappend_int(modifiers, is_anonymous(field->atttypid) ? -1 : field->atttypmod);
    collations =
        lappend_oid(collations, becomes_text ? DEFAULT_COLLATION_OID : field->attcollation);
  }
  return BlessTupleDesc(BuildDescFromLists(names, types, modifiers, collations));
}

}  // namespace

Datum record_with_texts(Datum record) {
  check_stack_depth();
  HeapTupleHeader header = DatumGetHeapTupleHeader(record);
  TupleDesc fields = description_of(header);
  const Values values = fields_of(header, fields);
  bool has_changed = false;
  for (int i = 0; i < values.count; ++i) {
    const Oid type = TupleDescAttr(fields, i)->atttypid;
    const NullableDatum given{values.datums[i], values.nulls[i]};
    values.datums[i] = type == UNKNOWNOID && !given.isnull
                           ? CStringGetTextDatum(DatumGetCString(given.value))
                           : with_literals_as_texts(given, type).value;
    has_changed = has_changed || type == UNKNOWNOID || values.datums[i] != given.value;
  }
  if (has_changed)
    record =
        HeapTupleGetDatum(heap_form_tuple(with_text_fields(fields), values.datums, values.nulls));
  ReleaseTupleDesc(fields);
  return record;
}

Datum records_with_texts(Datum records) {
  ArrayType* const array = DatumGetArrayTypeP(records);
  const Values values = elements_of(array);
  // Converting one record takes many times its size.
  MemoryContext caller = CurrentMemoryContext;
  MemoryContext scratch = AllocSetContextCreate(caller, "row literals", ALLOCSET_SMALL_SIZES);
  bool has_changed = false;
  for (int i = 0; i < values.count; ++i) {
    CHECK_FOR_INTERRUPTS();
    if (values.nulls[i]) continue;
    MemoryContextSwitchTo(scratch);
    const Datum converted = record_with_texts(values.datums[i]);
    MemoryContextSwitchTo(caller);
    if (converted != values.datums[i]) {
      values.datums[i] = datumCopy(converted, false, -1);
      has_changed = true;
    }
    MemoryContextReset(scratch);
  }
  MemoryContextDelete(scratch);
  if (!has_changed) return records;
  return PointerGetDatum(construct_md_array(values.datums, values.nulls, ARR_NDIM(array),
                                            ARR_DIMS(array), ARR_LBOUND(array), RECORDOID, -1,
                                            false, TYPALIGN_DOUBLE));
}

FmgrInfo* hash_function_of(Oid type) {
  TypeCacheEntry* const known =
      lookup_type_cache(type, TYPECACHE_EQ_OPR | TYPECACHE_HASH_PROC_FINFO);
  if (!OidIsValid(known->hash_proc)) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
            errmsg("could not identify a hash function for type %s", format_type_be(type)));
  }
  return &known->hash_proc_finfo;
}

uint32_t hash_anonymous(Datum value, Oid type) {
  check_stack_depth();
  CHECK_FOR_INTERRUPTS();
  uint32_t hash = 0;
  const auto add = [&](const Values& values, int i, Oid type, Oid collation) {
    if (values.nulls[i]) return;
    hash = hash_combine(hash, is_anonymous(type)
                                  ? hash_anonymous(values.datums[i], type)
                                  : DatumGetUInt32(FunctionCall1Coll(hash_function_of(type),
                                                                     collation, values.datums[i])));
  };
  if (type == RECORDARRAYOID) {
    const Values values = elements_of(DatumGetArrayTypeP(value));
    for (int i = 0; i < values.count; ++i) add(values, i, RECORDOID, InvalidOid);
    return hash;
  }
  HeapTupleHeader header = DatumGetHeapTupleHeader(value);
  TupleDesc fields = description_of(header);
  const Values values = fields_of(header, fields);
  for (int i = 0; i < values.count; ++i) {
    const Form_pg_attribute field = TupleDescAttr(fields, i);
    if (!field->attisdropped) add(values, i, field->atttypid, field->attcollation);
  }
  ReleaseTupleDesc(fields);
  return hash;
}

}  // namespace pgk::postgres

#include "postgres/values/field_reader.h"

#include <tuple>

#include "postgres/values/texts.h"
#include "postgres/values/unicode.h"

namespace pgk::postgres {
namespace {

// Under PostgreSQL's default settings, in UTC.
const char* write_plainly(FmgrInfo& function, Datum value) {
  static pg_tz* utc = nullptr;
  if (utc == nullptr) utc = pg_tzset("GMT");
  const auto settings = [] {
    return std::tie(DateStyle, IntervalStyle, session_timezone, extra_float_digits, bytea_output);
  };
  const std::tuple<int, int, pg_tz*, int, int> before = settings();
  settings() = std::tuple(USE_ISO_DATES, INTSTYLE_POSTGRES, utc, 1, BYTEA_OUTPUT_HEX);
  const char* volatile written = nullptr;
  PG_TRY();
  { written = OutputFunctionCall(&function, value); }
  PG_FINALLY();
  { settings() = before; }
  PG_END_TRY();
  return written;
}

}  // namespace

FieldReader::FieldReader()
    : for_type_(AllocSetContextCreate(CurrentMemoryContext, "fields", ALLOCSET_SMALL_SIZES)) {}

void FieldReader::describe(HeapTupleHeader row) {
  type_ = InvalidOid;
  MemoryContextReset(for_type_);
  MemoryContext caller = MemoryContextSwitchTo(for_type_);
  modifier_ = HeapTupleHeaderGetTypMod(row);
  columns_ = lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(row), modifier_);
  values_ = allocate<Datum>(columns_->natts);
  nulls_ = allocate<bool>(columns_->natts);
  GrowingArray<Output> outputs;
  GrowingArray<const char*> names;
  for (int i = 0; i < columns_->natts; ++i) {
    const Form_pg_attribute column = TupleDescAttr(columns_, i);
    if (column->attisdropped) continue;
    Output output{i, getBaseType(column->atttypid)};
    Oid function = InvalidOid;
    bool is_varlena = false;
    // Money's own form depends on the locale.
    getTypeOutputInfo(output.type == MONEYOID ? INT8OID : output.type, &function, &is_varlena);
    fmgr_info(function, &output.function);
    outputs.push_back(output);
    names.push_back(NameStr(column->attname));
  }
  outputs_ = outputs.items();
  names_ = names.items();
  type_ = HeapTupleHeaderGetTypeId(row);
  MemoryContextSwitchTo(caller);
}

Bytes FieldReader::text_of(Output& output, Datum value) {
  if (output.type == TEXTOID || output.type == VARCHAROID || output.type == BPCHAROID)
    return bytes_of(DatumGetTextPP(value));
  const char* const written = write_plainly(output.function, value);
  return {reinterpret_cast<const uint8_t*>(written), strlen(written)};
}

bool FieldReader::try_read(Datum row, FieldTexts& out) {
  HeapTupleHeader header = DatumGetHeapTupleHeader(row);
  if (HeapTupleHeaderGetTypeId(header) != type_ || HeapTupleHeaderGetTypMod(header) != modifier_)
    describe(header);
  HeapTupleData tuple{.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
  heap_deform_tuple(&tuple, columns_, values_.data(), nulls_.data());
  for (Output& output : outputs_) {
    Bytes text = nulls_[output.column] ? Bytes() : text_of(output, values_[output.column]);
    if (is_too_long(text)) return false;
    text = to_utf8(text);
    out.slices.push_back(Slice(out.bytes.size(), text.size()));
    out.bytes.append(text);
  }
  return true;
}

void FieldReader::read(Datum row, const char* argument, FieldTexts& out) {
  const size_t before = out.slices.size();
  if (try_read(row, out)) return;
  ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
          errmsg("field \"%s\" of %s is longer than the limit of %u characters",
                 names_[out.slices.size() - before], argument, kMaxLength),
          errhint("Compare a part of it, as with left(text, %u).", kMaxLength));
}

}  // namespace pgk::postgres

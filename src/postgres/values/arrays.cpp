#include "postgres/values/arrays.h"

#include "postgres/values/anonymous_rows.h"

namespace pgk::postgres {
namespace {

// PL/pgSQL's variables are expanded arrays, which keep their flat form until an element is set.
// Detoasting would copy that, and could not be interrupted.
ArrayType* flat_form_within(Datum array) {
  const bool expanded = VARATT_IS_EXTERNAL_EXPANDED(DatumGetPointer(array));
  return expanded ? reinterpret_cast<ExpandedArrayHeader*>(DatumGetEOHP(array))->fvalue : nullptr;
}

// PostgreSQL would read it into small pages, whose faults take longer than the reading does.
ArrayType* detoast(Datum array) {
  const bool is_stored = VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(array));
  if (!is_stored) return DatumGetArrayTypeP(array);
  varatt_external stored;
  VARATT_EXTERNAL_GET_POINTER(stored, DatumGetPointer(array));
  if (VARATT_EXTERNAL_IS_COMPRESSED(stored)) return DatumGetArrayTypeP(array);
  const int32 bytes = stored.va_rawsize - VARHDRSZ;
  auto* const whole = reinterpret_cast<varlena*>(allocate<char>(stored.va_rawsize).data());
  SET_VARSIZE(whole, stored.va_rawsize);
  Relation toast = table_open(stored.va_toastrelid, AccessShareLock);
  table_relation_fetch_toast_slice(toast, stored.va_valueid, bytes, 0, bytes, whole);
  table_close(toast, AccessShareLock);
  return reinterpret_cast<ArrayType*>(whole);
}

}  // namespace

Array::Array(FunctionCallInfo call, int argument, const char* name, Oid element)
    : Array(call, argument, name, element, false) {}

Array::Array(FunctionCallInfo call, int argument, const char* name, Deferred /*tag*/)
    : Array(call, argument, name, InvalidOid, true) {}

Array::Array(FunctionCallInfo call, int argument, const char* name, Oid element, bool deferred)
    : name(name), collation(call->fncollation), call_collation(call->fncollation) {
  if (call->flinfo != nullptr && is_funcclause(call->flinfo->fn_expr)) {
    const List* const arguments = reinterpret_cast<FuncExpr*>(call->flinfo->fn_expr)->args;
    collation = exprCollation(static_cast<Node*>(list_nth(arguments, argument)));
  }
  if (!call->args[argument].isnull) {
    given = unchanged = call->args[argument].value;
    const bool is_stored = VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(given));
    if (!deferred || !is_stored) {
      read();
      return;
    }
  }
  if (!OidIsValid(element))
    element = get_base_element_type(get_fn_expr_argtype(call->flinfo, argument));
  if (OidIsValid(element)) {
    type = Type(element);
  } else if (is_null()) {
    elog(ERROR, "could not determine the type of %s", name);
  } else {
    read();
  }
}

void Array::assume(std::span<const int> known) {
  if (is_read()) return;
  dimensions = known;
  size = ArrayGetNItems(static_cast<int>(known.size()), known.data());
}

void Array::read() {
  if (is_read()) return;
  raw = flat_form_within(unchanged);
  if (raw == nullptr) {
    raw = detoast(unchanged);
    unchanged = PointerGetDatum(raw);
    CHECK_FOR_INTERRUPTS();
  }
  if (ARR_ELEMTYPE(raw) == RECORDOID) {
    const Datum typed = records_with_texts(PointerGetDatum(raw));
    if (typed != PointerGetDatum(raw)) unchanged = typed;
    raw = DatumGetArrayTypeP(typed);
  }
  type = Type(ARR_ELEMTYPE(raw));
  size = ArrayGetNItems(ARR_NDIM(raw), ARR_DIMS(raw));
  if (size == 0) return;
  dimensions = {ARR_DIMS(raw), static_cast<size_t>(ARR_NDIM(raw))};
  if (ARR_HASNULL(raw)) present.bits = {ARR_NULLBITMAP(raw), ceil_div(size, 8)};
  data = {reinterpret_cast<const uint8_t*>(ARR_DATA_PTR(raw)),
          ARR_SIZE(raw) - ARR_DATA_OFFSET(raw)};
}

std::span<Slice> Array::slices() const {
  const std::span<Slice> slices = allocate<Slice>(size);
  const auto* const start = reinterpret_cast<const char*>(data.data());
  for_each([&](size_t i, const char* value) {
    if (value == nullptr) {
      slices[i] = {0, kNone};
    } else if (type.is_fixed()) {
      slices[i] = Slice(value - start, type.length);
    } else {
      slices[i] = Slice(VARDATA_ANY(value) - start, VARSIZE_ANY_EXHDR(value));
    }
  });
  return slices;
}

Column Array::dense() const {
  const uint32_t width = type.padded(type.length);
  if (!has_nulls()) return {data.first(size * width), {}, width};
  const std::span<uint8_t> bytes = allocate_zeroed<uint8_t>(size * width);
  for_each([&](size_t i, const char* value) {
    if (value != nullptr) memcpy(&bytes[i * width], value, width);
  });
  return {bytes, {}, width};
}

Column Array::stored() const {
  if (type.is_fixed() && !has_nulls()) return dense();
  const std::span<Slice> slices = allocate<Slice>(size);
  const auto* const start = reinterpret_cast<const char*>(data.data());
  for_each([&](size_t i, const char* value) {
    const size_t offset = value == nullptr ? 0 : value - start;
    slices[i] = Slice(
        offset, value == nullptr ? kNone : std::min(type.stored_size(value), data.size() - offset));
  });
  return {data, slices};
}

void Array::require_dimensions(size_t at_most) const {
  if (dimensions.size() <= at_most) return;
  ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
          errmsg("%s must have %s, not %zu", name,
                 at_most == 1 ? "1 dimension" : "1 or 2 dimensions", dimensions.size()));
}

void require_same_rows(const Array& a, const Array& b) {
  if (a.rows() == b.rows()) return;
  ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
          errmsg("%s has length %zu, but %s has length %zu", a.name, a.rows(), b.name, b.rows()));
}

Elements::Elements(const Array& array) : array_(&array) {
  if (array.type.is_fixed() && !array.has_nulls()) {
    stride_ = array.type.padded(array.type.length);
    return;
  }
  offsets_ = allocate<uint32_t>(array.size);
  const auto* const start = reinterpret_cast<const char*>(array.data.data());
  array.for_each(
      [&](size_t i, const char* value) { offsets_[i] = value == nullptr ? 0 : value - start; });
}

NewArray::NewArray(Oid element, std::span<const int> dimensions, const int* lower_bounds,
                   size_t data_bytes, bool has_nulls) {
  size_t size = dimensions.empty() ? 0 : 1;
  for (const int length : dimensions) size *= length;
  if (size == 0) {
    raw = construct_empty_array(element);
    return;
  }
  const size_t count = dimensions.size();
  const size_t header =
      has_nulls ? ARR_OVERHEAD_WITHNULLS(count, size) : ARR_OVERHEAD_NONULLS(count);
  if (!AllocSizeIsValid(header + data_bytes)) {
    ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
            errmsg("the result would take %zu bytes, more than the 1 GB that an array holds",
                   header + data_bytes),
            errhint("Pass a smaller array; for dedup, a shorter fill, or use dedup_compact."));
  }
  const std::span<std::byte> bytes = allocate<std::byte>(header + data_bytes);
  memset(bytes.data(), 0, header);
  raw = reinterpret_cast<ArrayType*>(bytes.data());
  SET_VARSIZE(raw, bytes.size());
  raw->ndim = static_cast<int>(count);
  raw->dataoffset = has_nulls ? static_cast<int32>(header) : 0;
  raw->elemtype = element;
  for (size_t i = 0; i < count; ++i) {
    ARR_DIMS(raw)[i] = dimensions[i];
    ARR_LBOUND(raw)[i] = lower_bounds == nullptr ? 1 : lower_bounds[i];
  }
  data = bytes.subspan(header);
}

}  // namespace pgk::postgres

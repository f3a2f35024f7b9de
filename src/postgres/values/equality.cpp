#include "postgres/values/equality.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "postgres/values/ordering.h"
#include "runtime/first_table.h"

namespace pgk::postgres {
namespace {

// Gives -0 and every NaN one pattern of bits. Copies only if there are any.
template <class Float>
Bytes canonical(Bytes bytes) {
  const std::span values(reinterpret_cast<const Float*>(bytes.data()),
                         bytes.size() / sizeof(Float));
  const auto is_odd = [](Float value) {
    return std::isnan(value) | ((value == 0) & std::signbit(value));
  };
  bool any = false;
  for (size_t begin = 0; begin < values.size() && !any; begin += kGrain) {
    CHECK_FOR_INTERRUPTS();
    any = std::ranges::count_if(values.subspan(begin, std::min(kGrain, values.size() - begin)),
                                is_odd) > 0;
  }
  if (!any) return bytes;

  const std::span<Float> copy = allocate<Float>(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    CHECK_FOR_INTERRUPTS();
    copy[i] =
        std::isnan(values[i]) ? std::numeric_limits<Float>::quiet_NaN() : values[i] + Float{0};
  }
  return {reinterpret_cast<const uint8_t*>(copy.data()), copy.size_bytes()};
}

Column byte_keys(const Array& array, NullKeys nulls) {
  const bool dense = array.type.is_fixed() && (!array.has_nulls() || nulls == NullKeys::kAnything);
  Column keys = dense ? array.dense() : array.sliced();
  if (array.type.base == FLOAT4OID) keys.bytes = canonical<float>(keys.bytes);
  if (array.type.base == FLOAT8OID) keys.bytes = canonical<double>(keys.bytes);
  return keys;
}

struct DatumKeys {
  using Key = Datum;
  static constexpr bool kExact = false;

  std::span<const NullableDatum> values;
  TypeCacheEntry* type;
  Oid collation;

  Datum key(size_t i) const { return values[i].value; }
  uint64_t hash(Datum value, uint64_t seed) const {
    const uint32_t hash =
        DatumGetUInt32(FunctionCall1Coll(&type->hash_proc_finfo, collation, value));
    return NumberKeys<4>::hash(hash, seed);
  }
  bool equal(Datum a, Datum b) const {
    CHECK_FOR_INTERRUPTS();
    return DatumGetBool(FunctionCall2Coll(&type->eq_opr_finfo, collation, a, b));
  }
};

void number_by_hashing(const DatumKeys& keys, std::span<uint32_t> numbers) {
  const FirstTable<DatumKeys> table{keys, allocate_zeroed<uint64_t>(slots_for(numbers.size()))};
  for (size_t i = 0; i < numbers.size(); ++i) {
    CHECK_FOR_INTERRUPTS();
    numbers[i] =
        keys.values[i].isnull ? kNone : table.first_in(table.insert(i, table.hash_at(i)).slot);
  }
  pfree(table.slots.data());
}

void number_by_sorting(const DatumKeys& keys, std::span<uint32_t> numbers) {
  Ordering ordering(keys.type->type_id, keys.collation);
  const auto less = [&](uint32_t a, uint32_t b) {
    return ordering.compare(keys.values[a], keys.values[b]) < 0;
  };
  const std::span<uint32_t> order = allocate<uint32_t>(numbers.size());
  std::iota(order.begin(), order.end(), 0);
  heap_sort(order, less);
  for (size_t i = 0; i < order.size(); ++i) {
    numbers[order[i]] = i > 0 && !less(order[i - 1], order[i]) ? numbers[order[i - 1]] : i;
  }
  pfree(order.data());
}

// Equal values get equal numbers, by PostgreSQL's own operators.
KeyColumns number_values(const Array& first, const Array* second, Oid collation) {
  TypeCacheEntry* const type =
      lookup_type_cache(first.type.oid, TYPECACHE_EQ_OPR_FINFO | TYPECACHE_HASH_PROC_FINFO);
  if (!OidIsValid(type->eq_opr)) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
            errmsg("could not identify an equality operator for type %s",
                   format_type_be(first.type.oid)));
  }
  const auto values = allocate<NullableDatum>(first.size + (second == nullptr ? 0 : second->size));
  size_t count = 0;
  for (const Array* array : {&first, second}) {
    if (array == nullptr) continue;
    array->for_each([&](size_t /*i*/, const char* value) {
      values[count++] = {value == nullptr ? 0 : array->type.fetch(value), value == nullptr};
    });
  }
  const std::span<uint32_t> numbers = allocate<uint32_t>(count);
  (OidIsValid(type->hash_proc) ? number_by_hashing : number_by_sorting)({values, type, collation},
                                                                        numbers);
  pfree(values.data());

  const Bytes bytes(reinterpret_cast<const uint8_t*>(numbers.data()), numbers.size_bytes());
  const size_t split = first.size * sizeof(uint32_t);
  return {{bytes.first(split), {}, sizeof(uint32_t)}, {bytes.subspan(split), {}, sizeof(uint32_t)}};
}

// Whether a type's own bytes are keys, -0 and NaN aside.
bool compares_by_bytes(const Type& type, Oid collation) {
  switch (type.base) {
    case BOOLOID:
    case CHAROID:
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case OIDOID:
    case MONEYOID:
    case FLOAT4OID:
    case FLOAT8OID:
    case DATEOID:
    case TIMEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
    case UUIDOID:
    case BYTEAOID:
      return true;
    case TEXTOID:
    case VARCHAROID:
      return !OidIsValid(collation) || get_collation_isdeterministic(collation);
    default:
      return false;
  }
}

// As between the operands of =, any collation beats the default, and two others conflict. But
// deterministic ones agree on what is equal, so their conflict does not matter.
Oid common_collation(const Array& a, const Array& b) {
  const auto is_default = [](Oid id) { return !OidIsValid(id) || id == DEFAULT_COLLATION_OID; };
  if (is_default(b.collation) || a.collation == b.collation) return a.collation;
  if (is_default(a.collation)) return b.collation;
  // The call has one of two conflicting collations only if a COLLATE clause names it.
  if (a.call_collation == a.collation || a.call_collation == b.collation) return a.call_collation;
  if (get_collation_isdeterministic(a.collation) && get_collation_isdeterministic(b.collation))
    return a.collation;
  ereport(
      ERROR, errcode(ERRCODE_INDETERMINATE_COLLATION),
      errmsg("could not determine which collation to use for comparing %s with %s", b.name, a.name),
      errdetail("Their collations are \"%s\" and \"%s\".", get_collation_name(b.collation),
                get_collation_name(a.collation)),
      errhint("Use the COLLATE clause on one of them."));
}

}  // namespace

bool has_byte_keys(const Array& array) { return compares_by_bytes(array.type, array.collation); }

KeyColumns equality_keys(const Array& first, const Array* second, NullKeys nulls) {
  const Oid collation = second == nullptr ? first.collation : common_collation(first, *second);
  if (!compares_by_bytes(first.type, collation)) return number_values(first, second, collation);
  return {byte_keys(first, nulls), second == nullptr ? Column() : byte_keys(*second, nulls), true};
}

}  // namespace pgk::postgres

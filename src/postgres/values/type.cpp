#include "postgres/values/type.h"

namespace pgk::postgres {

Type::Type(Oid oid) : oid(oid) {
  const TypeCacheEntry* const entry = lookup_type_cache(oid, TYPECACHE_DOMAIN_BASE_INFO);
  base = entry->typtype == TYPTYPE_DOMAIN ? entry->domainBaseType : oid;
  length = entry->typlen;
  by_value = entry->typbyval;
  alignment = entry->typalign;
}

NullableDatum Type::zero() const {
  switch (base) {
    case INT2OID:
    case INT4OID:
    case INT8OID:
      return {Int64GetDatum(0), false};
    case FLOAT4OID:
    case FLOAT8OID:
      return {Float8GetDatum(0), false};
    case NUMERICOID:
      return {NumericGetDatum(int64_to_numeric(0)), false};
    default:
      return {0, true};
  }
}

void Type::check(NullableDatum value) const {
  if (oid != base) domain_check(value.value, value.isnull, oid, nullptr, nullptr);
}

}  // namespace pgk::postgres

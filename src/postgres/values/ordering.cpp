#include "postgres/values/ordering.h"

namespace pgk::postgres {

Ordering::Ordering(Oid type, Oid collation, Direction direction) {
  const Oid less = lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr;
  if (!OidIsValid(less)) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
            errmsg("could not identify an ordering operator for type %s", format_type_be(type)));
  }
  support_.ssup_cxt = CurrentMemoryContext;
  support_.ssup_collation = collation;
  PrepareSortSupportFromOrderingOp(less, &support_);
  support_.ssup_reverse = direction == Direction::kDescending;
}

void Ordering::sort(std::span<uint32_t> numbers, const Datum* values) {
  auto by_values = [&](const void* a, const void* b) {
    return compare({values[*static_cast<const uint32_t*>(a)], false},
                   {values[*static_cast<const uint32_t*>(b)], false});
  };
  qsort_arg(
      numbers.data(), numbers.size(), sizeof(uint32_t),
      [](const void* a, const void* b, void* own) {
        return (*static_cast<decltype(by_values)*>(own))(a, b);
      },
      &by_values);
}

}  // namespace pgk::postgres

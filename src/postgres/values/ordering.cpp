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
  sort_numbers(numbers, [&](uint32_t a, uint32_t b) {
    return compare({values[a], false}, {values[b], false});
  });
}

}  // namespace pgk::postgres

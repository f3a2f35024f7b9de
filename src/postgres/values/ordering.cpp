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

}  // namespace pgk::postgres

// Sets the counter that gives stored values their ids.
#include "postgres/support/border.h"

namespace pgk::postgres {

PGK_SQL_FUNCTION(probe_set_next_id) {
#if PG_VERSION_NUM >= 170000
  TransamVariables->nextOid = PG_GETARG_OID(0);
#else
  ShmemVariableCache->nextOid = PG_GETARG_OID(0);
#endif
  PG_RETURN_VOID();
}

}  // namespace pgk::postgres

// Declares the access method and its operator classes to PostgreSQL.
#include "index/format.h"
#include "postgres/index/methods.h"
#include "postgres/support/border.h"

namespace pgk::postgres::fuzzy {
namespace {

bytea* refuse_options(Datum options, bool validate) {
  if (validate && DatumGetPointer(options) != nullptr) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("a fuzzy index has no storage parameters"));
  }
  return nullptr;
}

// All that a class must have is the function that gives its kind.
bool is_valid_class(Oid operator_class) {
  return get_opfamily_proc(get_opclass_family(operator_class), TEXTOID, TEXTOID, 1) != InvalidOid;
}

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_fuzzy_handler) {
  IndexAmRoutine* const method = makeNode(IndexAmRoutine);
  method->amsupport = 1;
  method->amcanorderbyop = true;
  // paths.cpp makes the paths. This keeps PostgreSQL from adding index-only scans, or scans in the
  // order of several distances.
  method->amoptionalkey = false;
  method->amparallelvacuumoptions = VACUUM_OPTION_NO_PARALLEL;

  method->ambuild = build;
  method->ambuildempty = build_empty;
  method->ambuildphasename = name_of_phase;
  method->aminsert = insert;
  method->ambulkdelete = clear_dead_rows;
  method->amvacuumcleanup = clean_up;
  method->ambeginscan = begin_scan;
  method->amrescan = restart_scan;
  method->amgettuple = next_row;
  method->amgetbitmap = all_rows;
  method->amendscan = end_scan;
  method->amcostestimate = estimate_costs;
  method->amoptions = refuse_options;
  method->amvalidate = is_valid_class;
  PG_RETURN_POINTER(method);
}

PGK_SQL_FUNCTION(pg_kernels_fuzzy_characters) {
  PG_RETURN_INT32(static_cast<int32>(index::Kind::kCharacters));
}

PGK_SQL_FUNCTION(pg_kernels_fuzzy_trigrams) {
  PG_RETURN_INT32(static_cast<int32>(index::Kind::kTrigrams));
}

}  // namespace pgk::postgres::fuzzy

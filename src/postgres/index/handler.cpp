// Declares the access method and its operator classes to PostgreSQL.
#include "postgres/index/columns.h"
#include "postgres/index/methods.h"
#include "postgres/support/border.h"
#include "postgres/support/versions.h"

namespace pgk::postgres::fuzzy {
namespace {

bytea* refuse_options(Datum options, bool validate) {
  if (validate && DatumGetPointer(options) != nullptr) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("a fuzzy index has no storage parameters"));
  }
  return nullptr;
}

// A class for texts must have the function that gives its kind. One for tenants needs nothing.
bool is_valid_class(Oid operator_class) {
  return get_opclass_input_type(operator_class) != TEXTOID ||
         kind_in(get_opclass_family(operator_class));
}

int count_columns(Oid index) {
  Relation relation = index_open(index, AccessShareLock);
  const int count = text_column(relation) + 1;
  index_close(relation, AccessShareLock);
  return count;
}

// PostgreSQL answers the rest from the method's flags.
bool tell_property(Oid index, int column, IndexAMProperty property, const char* /*name*/,
                   bool* answer, bool* /*is_null*/) {
  if (property != AMPROP_DISTANCE_ORDERABLE || column == 0) return false;
  *answer = column == count_columns(index);
  return true;
}

IndexAmRoutine describe_method() {
  IndexAmRoutine method{.type = T_IndexAmRoutine};
  method.amsupport = 1;
  method.amcanmulticol = true;
  method.amcanorderbyop = true;
  // paths.cpp makes the paths. This keeps PostgreSQL from adding index-only scans, or scans in the
  // order of several distances.
  method.amoptionalkey = false;
  method.amparallelvacuumoptions = VACUUM_OPTION_NO_PARALLEL;

  method.ambuild = at_border<build>;
  method.ambuildempty = at_border<build_empty>;
  method.ambuildphasename = at_border<name_of_phase>;
  method.aminsert = at_border<insert>;
  method.ambulkdelete = at_border<clear_dead_rows>;
  method.amvacuumcleanup = at_border<clean_up>;
  method.ambeginscan = at_border<begin_scan>;
  method.amrescan = at_border<restart_scan>;
  method.amgettuple = at_border<next_row>;
  method.amgetbitmap = at_border<all_rows>;
  method.amendscan = at_border<end_scan>;
  method.amcostestimate = at_border<estimate_costs>;
  method.amoptions = at_border<refuse_options>;
  method.amproperty = at_border<tell_property>;
  method.amvalidate = at_border<is_valid_class>;
  return method;
}

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_fuzzy_handler) {
  static const IndexAmRoutine method = describe_method();
  return hand_over(method);
}

PGK_SQL_FUNCTION(pg_kernels_fuzzy_characters) {
  PG_RETURN_INT32(static_cast<int32>(index::Kind::kCharacters));
}

PGK_SQL_FUNCTION(pg_kernels_fuzzy_trigrams) {
  PG_RETURN_INT32(static_cast<int32>(index::Kind::kTrigrams));
}

}  // namespace pgk::postgres::fuzzy

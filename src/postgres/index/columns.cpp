#include "postgres/index/columns.h"

#include "postgres/support/border.h"
#include "postgres/values/anonymous_rows.h"

namespace pgk::postgres::fuzzy {
namespace {

index::Kind as_kind(Datum number) { return static_cast<index::Kind>(DatumGetInt32(number)); }

[[noreturn]] void refuse_column(Relation relation, int column, const char* fault) {
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("column \"%s\" of a fuzzy index %s",
                 NameStr(TupleDescAttr(RelationGetDescr(relation), column)->attname), fault),
          errhint("The last column is the text to search. Any before it serve equalities, as in "
                  "(tenant_id, name). To search two texts, make an index for each."));
}

uint32_t hash_of(Datum value, Oid type, Oid collation) {
  return DatumGetUInt32(FunctionCall1Coll(hash_function_of(type), collation, value));
}

}  // namespace

std::optional<index::Kind> kind_in(Oid operator_family) {
  const Oid function = get_opfamily_proc(operator_family, TEXTOID, TEXTOID, 1);
  return function == InvalidOid ? std::nullopt : std::optional(as_kind(OidFunctionCall0(function)));
}

index::Kind kind_of(Relation relation) {
  const auto column = static_cast<AttrNumber>(text_column(relation) + 1);
  return as_kind(FunctionCall0Coll(index_getprocinfo(relation, column, 1), InvalidOid));
}

void require_usable_columns(Relation relation) {
  const int last = text_column(relation);
  if (!kind_in(relation->rd_opfamily[last])) refuse_column(relation, last, "must be of type text");
  for (int column = 0; column < last; ++column) {
    const Oid type = TupleDescAttr(RelationGetDescr(relation), column)->atttypid;
    if (kind_in(relation->rd_opfamily[column]) == index::Kind::kTrigrams)
      refuse_column(relation, column, "cannot be searched by trigrams");
    if (lookup_type_cache(type, TYPECACHE_HASH_PROC)->hash_proc == InvalidOid)
      refuse_column(relation, column, "must be of a type that has a hash");
  }
}

// Tenants are stored, so this may never change.
index::Tenant with_hash(index::Tenant earlier, uint32_t hash) {
  return earlier * 0x9E3779B1 + hash;
}

index::Tenant tenant_of(Relation relation, const Datum* values, const bool* nulls) {
  index::Tenant tenant = 0;
  for (int column = 0; column < text_column(relation); ++column) {
    const Oid type = TupleDescAttr(RelationGetDescr(relation), column)->atttypid;
    tenant = with_hash(
        tenant,
        nulls[column] ? 0 : hash_of(values[column], type, relation->rd_indcollation[column]));
  }
  return tenant;
}

PGK_SQL_FUNCTION(pg_kernels_fuzzy_has_hash) {
  const uint32_t hash =
      hash_of(PG_GETARG_DATUM(0), get_fn_expr_argtype(fcinfo->flinfo, 0), PG_GET_COLLATION());
  PG_RETURN_BOOL(hash == PG_GETARG_UINT32(1));
}

}  // namespace pgk::postgres::fuzzy

#include "postgres/index/keys.h"

#include <cmath>

#include "postgres/support/border.h"
#include "postgres/support/nodes.h"
#include "postgres/values/texts.h"

namespace pgk::postgres::fuzzy {
namespace {

enum Field { kFunction, kText, kSetting, kOptions };

[[noreturn]] void refuse_row() {
  ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
          errmsg("this is not a row that a fuzzy index can search by"),
          errhint("The planner writes this operator. Call the score's function instead."));
}

Key key_of(Oid oid) {
  const std::optional<int> number = find_function(oid);
  if (!number || !score_function(*number).measure.formula) refuse_row();
  Key key{oid, &score_function(*number)};
  int count = 0;
  get_func_signature(oid, &key.types, &count);
  if (count < 2 || key.types[0] != TEXTOID) refuse_row();
  if (key.function->result == BOOLOID) load_threshold(oid);
  key.call = static_cast<FunctionCallInfo>(palloc0(SizeForFunctionCallInfo(count)));
  key.call->nargs = static_cast<int16>(count);
  return key;
}

// Anyone can write such a row, so its types are checked.
Key read_row(Datum value, Oid setting_type) {
  HeapTupleHeader header = DatumGetHeapTupleHeader(value);
  HeapTupleData row{.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
  TupleDesc fields =
      lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(header), HeapTupleHeaderGetTypMod(header));
  const auto field = [&](int number, Oid type) {
    if (number >= fields->natts || TupleDescAttr(fields, number)->atttypid != type) refuse_row();
    NullableDatum found{};
    found.value = heap_getattr(&row, number + 1, fields, &found.isnull);
    return found;
  };

  Key key = key_of(DatumGetObjectId(field(kFunction, REGPROCEDUREOID).value));
  if (fields->natts != key.call->nargs + 1) refuse_row();
  key.setting = field(kSetting, setting_type);
  key.call->args[1] = field(kText, TEXTOID);
  for (int i = 2; i < key.call->nargs; ++i)
    key.call->args[i] = field(kOptions + i - 2, key.types[i]);
  ReleaseTupleDesc(fields);
  return key;
}

// In SQL, NaN is greater than any number.
double least_closeness(const Key& key) {
  const double given = DatumGetFloat8(key.setting.value);
  const double bound = std::isnan(given) ? get_float8_infinity() : given;
  return key.function->is_distance() ? -bound : bound;
}

bool is_refused(const ScoreFunction& function, Datum value) {
  const Bytes bytes = bytes_of(DatumGetTextPP(value));
  return function.is_ours() ? is_too_long(bytes)
                            : !function.takes_any_text() &&
                                  server_encoding().count_characters(bytes) > function.longest_text;
}

}  // namespace

// The probe is a word similarity's needle.
Datum Key::evaluate(Datum text) const {
  FmgrInfo code;
  fmgr_info(oid, &code);
  const Size bytes = SizeForFunctionCallInfo(call->nargs);
  auto* const own = static_cast<FunctionCallInfo>(memcpy(palloc(bytes), call, bytes));
  own->flinfo = &code;
  own->args[0] = {text, false};
  if (!function->has_needle_second) std::swap(own->args[0], own->args[1]);
  return FunctionCallInvoke(own);
}

bool Key::has_null_argument() const {
  return std::any_of(call->args, call->args + call->nargs,
                     [](NullableDatum argument) { return argument.isnull; });
}

bool Key::is_reached_by(double score) const {
  if (function->result == BOOLOID) return DatumGetBool(function->value_of(score));
  return function->closeness(score) >= least_closeness(*this);
}

bool Key::has_same_scores(const Key& other) const {
  return function->measure.stretch == other.function->measure.stretch &&
         function->measure.formula == other.function->measure.formula &&
         std::ranges::equal(bytes_of(DatumGetTextPP(probe())),
                            bytes_of(DatumGetTextPP(other.probe()))) &&
         formula() == other.formula();
}

std::optional<Key> read_key(const ScanKeyData& key) {
  if ((key.sk_flags & SK_ISNULL) != 0) return std::nullopt;
  if (key.sk_strategy == kReaches) return read_row(key.sk_argument, FLOAT8OID);
  if (key.sk_strategy == kClosestFirst) return read_row(key.sk_argument, BOOLOID);
  Key distance = key_of(key.sk_func.fn_oid);
  distance.call->args[1].value = key.sk_argument;
  distance.setting.value = BoolGetDatum(false);
  return distance;
}

Expr* make_row(const ScoreExpression& call, int column, Expr* setting) {
  auto* const row = makeNode(RowExpr);
  Node* const function = make_constant(REGPROCEDUREOID, ObjectIdGetDatum(call.oid));
  row->args =
      list_concat(list_of(function, call.term.texts[1 - column], setting), call.term.options);
  row->row_typeid = RECORDOID;
  row->row_format = COERCE_EXPLICIT_CALL;
  for (int i = 1; i <= list_length(row->args); ++i)
    row->colnames = lappend(row->colnames, makeString(psprintf("f%d", i)));
  row->location = -1;
  return &row->xpr;
}

// The operators themselves run only when a row is tested again, as after a concurrent update.
//
// This one says what the index would. It comes before the query's own conditions and its row
// security, so no text makes it fail: a row that is too long reaches nothing, and a probe that is
// too long rules nothing out.
PGK_SQL_FUNCTION(pg_kernels_fuzzy_reaches) {
  const Key key = read_row(PG_GETARG_DATUM(1), FLOAT8OID);
  if (key.has_null_argument() || key.setting.isnull) PG_RETURN_NULL();
  const ScoreFunction& function = *key.function;
  if (is_refused(function, PG_GETARG_DATUM(0))) PG_RETURN_BOOL(false);
  if (is_refused(function, key.probe())) PG_RETURN_BOOL(true);
  const Datum value = key.evaluate(PG_GETARG_DATUM(0));
  return function.result == BOOLOID
             ? value
             : BoolGetDatum(function.closeness_of(value) >= least_closeness(key));
}

PGK_SQL_FUNCTION(pg_kernels_fuzzy_closest_first) {
  const Key key = read_row(PG_GETARG_DATUM(1), BOOLOID);
  if (key.has_null_argument()) PG_RETURN_NULL();
  PG_RETURN_FLOAT8(-key.function->closeness_of(key.evaluate(PG_GETARG_DATUM(0))));
}

}  // namespace pgk::postgres::fuzzy

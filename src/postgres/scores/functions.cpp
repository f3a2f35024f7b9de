#include "postgres/scores/functions.h"

#include <array>
#include <cmath>

#include "postgres/support/nodes.h"
#include "postgres/support/versions.h"
#include "postgres/values/records.h"
#include "postgres/values/texts.h"

namespace pgk::postgres {
namespace {

using enum Family;

constexpr std::string_view kOurs = "pg_kernels";

// pg_trgm computes in real. Texts this short have at most 2,000 trigrams together, so any two
// scores differ by more than that rounds away.
constexpr size_t kLongestForReals = 999;
constexpr size_t kLongestForLevenshtein = 255;

constexpr ScoreFunction pg_trgm(std::string_view symbol, Oid result,
                                std::optional<double> origin = {}) {
  return {"pg_trgm", symbol, kTrigram, result, origin, kLongestForReals};
}

constexpr ScoreFunction fuzzystrmatch(std::string_view symbol, bool has_ceiling) {
  return {"fuzzystrmatch",   symbol,     kEditDistance, INT4OID, 0, kLongestForLevenshtein,
          search::kRejected, has_ceiling};
}

constexpr auto kFunctions = std::to_array<ScoreFunction>({
    {kOurs, "pg_kernels_jaro_winkler", kJaroWinkler},
    {kOurs, "pg_kernels_jaro_winkler_similarity", kJaroWinkler},
    {kOurs, "pg_kernels_jaro_winkler_distance", kJaroWinkler, FLOAT8OID, 1, kMaxLength, 0.5},
    {kOurs, "pg_kernels_jaro_similarity", kJaro},
    {kOurs, "pg_kernels_edit_distance", kEditDistance, INT4OID, 0},
    {kOurs, "pg_kernels_edit_similarity", kEditSimilarity},
    {kOurs, "pg_kernels_trigram_similarity", kTrigram},
    {kOurs, "pg_kernels_trigram_distance", kTrigram, FLOAT8OID, 1},
    {kOurs, "pg_kernels_record_similarity", kRecord},
    pg_trgm("similarity", FLOAT4OID),
    pg_trgm("similarity_dist", FLOAT4OID, 1),
    pg_trgm("similarity_op", BOOLOID),
    fuzzystrmatch("levenshtein", false),
    fuzzystrmatch("levenshtein_with_costs", false),
    fuzzystrmatch("levenshtein_less_equal", true),
    fuzzystrmatch("levenshtein_less_equal_with_costs", true),
});

std::string_view text_of(Datum value) { return view_of(DatumGetTextPP(value)); }

const Const* known(const List* arguments, int position) {
  const auto* const constant = PGK_AS(Const, list_nth(arguments, position));
  return constant == nullptr || constant->constisnull ? nullptr : constant;
}

bool has_unit_costs(const ScoreCall& call) {
  constexpr int kCosts = 3;
  for (int i = 2; call.function().symbol.ends_with("with_costs") && i < 2 + kCosts; ++i) {
    const Const* const cost = known(call.arguments, i);
    if (cost == nullptr || DatumGetInt32(cost->constvalue) != 1) return false;
  }
  return true;
}

// Those that change the score. None for Jaro-Winkler's defaults, which other functions have too.
List* measure_options(const ScoreCall& call) {
  const Family family = call.function().family;
  if (family == kRecord) return call.options();
  if (family != kJaroWinkler || list_length(call.arguments) == 2) return NIL;
  const Const* const weight = known(call.arguments, 2);
  const Const* const variant = known(call.arguments, 3);
  const bool are_defaults =
      weight != nullptr && variant != nullptr &&
      DatumGetFloat8(weight->constvalue) == jaro_winkler::Scoring().prefix_weight &&
      text_of(variant->constvalue) == "standard";
  return are_defaults ? NIL : call.options();
}

// 0 if the expression does not show it.
size_t visible_field_count(Node* record) {
  while (const auto* const cast = PGK_AS(ArrayCoerceExpr, record)) record = as_node(cast->arg);
  if (const auto* const listed = PGK_AS(ArrayExpr, record)) return list_length(listed->elements);
  const auto* const constant = PGK_AS(Const, record);
  return constant == nullptr || constant->constisnull ? 0
                                                      : Record(constant->constvalue).field_count();
}

record::Rules expected_rules(const ScoreCall& call) {
  constexpr size_t kUsualFields = 3;
  constexpr int kArguments = 6;
  auto* const constants =
      static_cast<FunctionCallInfo>(palloc0(SizeForFunctionCallInfo(kArguments)));
  for (int i = 0; i < kArguments; ++i) {
    const Const* const constant =
        i < list_length(call.arguments) ? known(call.arguments, i) : nullptr;
    constants->args[i] = {constant == nullptr ? 0 : constant->constvalue, constant == nullptr};
  }
  const size_t field_count =
      std::max({field_count_of_options(constants).value_or(0), visible_field_count(call.text(0)),
                visible_field_count(call.text(1))});
  return guess_rules(constants, field_count > 0 ? field_count : kUsualFields);
}

}  // namespace

const ScoreFunction& score_function(int number) { return kFunctions[number]; }

std::optional<int> find_function(Oid oid) {
  if (oid < FirstNormalObjectId) return std::nullopt;
  HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(oid));
  if (!HeapTupleIsValid(tuple)) return std::nullopt;
  const auto* const declared = reinterpret_cast<Form_pg_proc>(GETSTRUCT(tuple));
  std::optional<int> number;
  // A SET clause could change pg_trgm's threshold.
  if (declared->prolang == ClanguageId && heap_attisnull(tuple, Anum_pg_proc_proconfig, nullptr)) {
    bool is_null = false;
    const std::string_view symbol =
        text_of(SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosrc, &is_null));
    const std::string_view path =
        text_of(SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_probin, &is_null));
    const auto* const found = std::ranges::find(kFunctions, symbol, &ScoreFunction::symbol);
    if (found != kFunctions.end() && path.substr(path.rfind('/') + 1) == found->library &&
        declared->prorettype == found->result) {
      number = found - kFunctions.begin();
    }
  }
  ReleaseSysCache(tuple);
  return number;
}

double ScoreFunction::closeness(double score) const {
  if (result == INT4OID) return std::floor(score);
  if (result == FLOAT8OID) return origin ? score - *origin : score;
  const auto real = static_cast<float>(score);
  return origin ? static_cast<float>(real - *origin) : real;
}

Datum ScoreFunction::value_of(double score) const {
  // Not a plain minus, which would give -0.
  const double value = origin ? 0 - closeness(score) : closeness(score);
  if (result == FLOAT8OID) return Float8GetDatum(value);
  if (result == FLOAT4OID) return Float4GetDatum(static_cast<float>(value));
  if (result == INT4OID) return Int32GetDatum(static_cast<int32>(value));
  // Its library is loaded when a call of it is compiled.
  static const double* threshold = nullptr;
  if (threshold == nullptr) threshold = real_setting("pg_trgm.similarity_threshold");
  return BoolGetDatum(value >= *threshold);
}

double ScoreFunction::closeness_of(Datum value) const {
  const double number = result == FLOAT8OID   ? DatumGetFloat8(value)
                        : result == FLOAT4OID ? DatumGetFloat4(value)
                                              : DatumGetInt32(value);
  return origin ? -number : number;
}

measures::AnyMeasure measure_of(Family family, FunctionCallInfo options, size_t field_count) {
  static constexpr record::FieldRule kOneField;
  const bool has_options = options != nullptr && options->nargs > 2;
  switch (family) {
    case kJaroWinkler:
      return jaro_winkler::Measure(has_options ? read_scoring(options) : jaro_winkler::Scoring());
    case kJaro:
      return jaro_winkler::Measure({.prefix_weight = 0});
    case kEditDistance:
    case kEditSimilarity:
      return edit::Measure({.is_similarity = family == kEditSimilarity});
    case kTrigram:
      return trigram::Measure();
    case kRecord:
      return record::Measure(has_options ? read_rules(options, field_count)
                                         : record::Rules({&kOneField, 1}));
  }
  pg_unreachable();
}

measures::Comparison ScoreCall::expected_comparison() const {
  if (function().family == kRecord) return {record::Measure(expected_rules(*this))};
  return {measure_of(function().family)};
}

bool ScoreCall::is_like(const ScoreCall& other) const {
  const auto has_texts = [&](int first, int second) {
    return equal(text(0), other.text(first)) && equal(text(1), other.text(second));
  };
  return function().family == other.function().family && (has_texts(0, 1) || has_texts(1, 0)) &&
         equal(measure_options(*this), measure_options(other));
}

std::optional<ScoreCall> as_score_call(Node* node) {
  ScoreCall call{.expression = reinterpret_cast<Expr*>(node)};
  if (const auto* const function = PGK_AS(FuncExpr, node)) {
    call.oid = function->funcid;
    call.arguments = function->args;
  } else if (auto* const operation = PGK_AS(OpExpr, node)) {
    set_opfuncid(operation);
    call.oid = operation->opfuncid;
    call.arguments = operation->args;
  }
  if (list_length(call.arguments) < 2) return std::nullopt;
  const std::optional<int> number = find_function(call.oid);
  if (!number) return std::nullopt;
  call.number = *number;
  return has_unit_costs(call) ? std::optional(call) : std::nullopt;
}

// Answers nothing. The planner calls it before it forms any join, and that loads the library and
// its hooks in time for a connection's first statement.
PGK_SQL_FUNCTION(pg_kernels_score_support) { return Datum{0}; }

}  // namespace pgk::postgres

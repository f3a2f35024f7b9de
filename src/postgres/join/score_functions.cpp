#include "postgres/join/score_functions.h"

#include <array>
#include <string_view>

#include "postgres/support/nodes.h"
#include "postgres/values/texts.h"

PGK_EXPORT Datum pg_kernels_jaro_winkler(PG_FUNCTION_ARGS);
PGK_EXPORT Datum pg_kernels_jaro_winkler_similarity(PG_FUNCTION_ARGS);
PGK_EXPORT Datum pg_kernels_jaro_similarity(PG_FUNCTION_ARGS);

namespace pgk::postgres::join {
namespace {

using measures::AnyMeasure;

#define PGK_C_FUNCTION(name) #name, name

constexpr std::array<ScoreFunction, 3> kFunctions{{
    {PGK_C_FUNCTION(pg_kernels_jaro_winkler),
     [](FunctionCallInfo call) -> AnyMeasure {
       return jaro_winkler::Measure(call == nullptr ? jaro_winkler::Scoring{} : read_scoring(call));
     }},
    {PGK_C_FUNCTION(pg_kernels_jaro_winkler_similarity),
     [](FunctionCallInfo /*call*/) -> AnyMeasure { return jaro_winkler::Measure(); }},
    {PGK_C_FUNCTION(pg_kernels_jaro_similarity),
     [](FunctionCallInfo /*call*/) -> AnyMeasure {
       return jaro_winkler::Measure({.prefix_weight = 0});
     }},
}};

// A function is known by its code, whatever its name or schema. The symbol is compared first, since
// looking up any other function's address would load its library.
std::optional<int> find_function(Oid oid) {
  if (oid < FirstNormalObjectId) return std::nullopt;
  HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(oid));
  if (!HeapTupleIsValid(tuple)) return std::nullopt;
  bool is_null = false;
  const text* const source =
      DatumGetTextPP(SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_prosrc, &is_null));
  const auto* const found = std::ranges::find(
      kFunctions, std::string_view(VARDATA_ANY(source), VARSIZE_ANY_EXHDR(source)),
      &ScoreFunction::symbol);
  ReleaseSysCache(tuple);
  if (found == kFunctions.end()) return std::nullopt;

  FmgrInfo function;
  fmgr_info(oid, &function);
  if (function.fn_addr != found->address || !function.fn_strict) return std::nullopt;
  return found - kFunctions.begin();
}

}  // namespace

const ScoreFunction& score_function(int number) { return kFunctions[number]; }

bool ScoreCall::is_like(const ScoreCall& other) const {
  const auto has_texts = [&](int first, int second) {
    return equal(text(0), other.text(first)) && equal(text(1), other.text(second));
  };
  return function == other.function && (has_texts(0, 1) || has_texts(1, 0)) &&
         equal(options(), other.options());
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
  call.function = *number;
  return call;
}

// Answers nothing. The planner calls it before it forms any join, and that loads the library and
// its hooks in time for a connection's first statement.
PGK_SQL_FUNCTION(pg_kernels_score_support) { return PointerGetDatum(nullptr); }

}  // namespace pgk::postgres::join

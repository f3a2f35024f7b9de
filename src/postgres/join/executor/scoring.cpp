#include "postgres/join/executor/scoring.h"

#include <bit>
#include <numeric>

#include "postgres/values/texts.h"

namespace pgk::postgres::join {
namespace {

// Numbers the doubles in order.
int64_t ordinal(double value) {
  const auto magnitude = std::bit_cast<int64_t>(std::abs(value));
  return value < 0 ? -magnitude : magnitude;
}

double with_ordinal(int64_t number) {
  const auto magnitude = std::bit_cast<double>(std::abs(number));
  return number < 0 ? -magnitude : magnitude;
}

}  // namespace

Scoring::Scoring(const JoinPlan& plan, const ScanTuple& tuple)
    : tuple_(tuple),
      function_(score_function(plan.function)),
      call_(tuple.compile(makeFuncExpr(linitial_oid(plan.function_oid), FLOAT8OID, plan.arguments,
                                       InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL))),
      options_(tuple.compile_each(list_copy_tail(plan.arguments, 2))),
      cutoffs_(tuple.compile_filter(plan.cutoffs)) {}

void Scoring::show(double score) const {
  tuple_.set(tuple_.score_column(), {Float8GetDatum(score), score == search::kRejected});
}

std::optional<measures::Comparison> Scoring::comparison() const {
  const int count = 2 + list_length(options_);
  auto* const call = static_cast<FunctionCallInfo>(MemoryContextAllocZero(
      tuple_.context()->ecxt_per_tuple_memory, SizeForFunctionCallInfo(count)));
  call->nargs = static_cast<int16>(count);
  for (int i = 2; i < count; ++i) {
    call->args[i] = tuple_.evaluate(Items<ExprState>(options_)[i - 2]);
    if (call->args[i].isnull) return std::nullopt;
  }
  return measures::Comparison{function_.measure(call), server_encoding()};
}

// The conditions themselves are tried, so that strict comparisons, reals, NaN and NULL all mean
// just what they do in SQL.
std::optional<double> Scoring::least_score(const search::Traits& traits) const {
  const auto is_enough = [&](double score) {
    show(score);
    return reaches_cutoffs();
  };
  if (is_enough(traits.lowest_score)) return traits.lowest_score;
  if (!is_enough(traits.highest_score)) return std::nullopt;
  int64_t too_low = ordinal(traits.lowest_score);
  int64_t enough = ordinal(traits.highest_score);
  while (too_low + 1 < enough) {
    const int64_t middle = std::midpoint(too_low, enough);
    (is_enough(with_ordinal(middle)) ? enough : too_low) = middle;
  }
  return with_ordinal(enough);
}

}  // namespace pgk::postgres::join

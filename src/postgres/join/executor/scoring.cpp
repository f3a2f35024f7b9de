#include "postgres/join/executor/scoring.h"

#include <bit>
#include <numeric>

#include "postgres/support/border.h"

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
      calls_(allocate<Call>(list_length(plan.functions))),
      cutoffs_(tuple.compile_filter(plan.cutoffs)) {
  for (int i = 0; i < list_length(plan.functions); ++i) {
    const ScoreFunction& function = score_function(list_nth_int(plan.functions, i));
    calls_[i] = {&function,
                 tuple.compile(makeFuncExpr(list_nth_oid(plan.function_oids, i), function.result,
                                            plan.arguments_of(i), InvalidOid, InvalidOid,
                                            COERCE_EXPLICIT_CALL)),
                 tuple.compile_each(list_copy_tail(plan.arguments_of(i), 2))};
  }
}

size_t Scoring::longest_bytes() const {
  size_t longest = kMaxLength;
  for (const Call& call : calls_) longest = std::min(longest, call.function->longest_bytes);
  return longest;
}

FunctionCallInfo Scoring::evaluate_options() const {
  const Call& call = calls_[0];
  const int count = 2 + list_length(call.options);
  auto* const info = static_cast<FunctionCallInfo>(MemoryContextAllocZero(
      tuple_.context()->ecxt_per_tuple_memory, SizeForFunctionCallInfo(count)));
  info->nargs = static_cast<int16>(count);
  for (int i = 2; i < count; ++i)
    info->args[i] = tuple_.evaluate(Items<ExprState>(call.options)[i - 2]);
  return info;
}

void Scoring::show(double score) const {
  const bool is_null = score == search::kRejected;
  int column = tuple_.first_score();
  for (const Call& call : calls_)
    tuple_.set(column++, {is_null ? 0 : call.function->value_of(score), is_null});
}

void Scoring::compute() const {
  int column = tuple_.first_score();
  for (const Call& call : calls_) tuple_.set(column++, tuple_.evaluate(call.whole));
}

bool Scoring::is_exact_from(double least) const {
  return std::ranges::all_of(calls_, [&](const Call& call) {
    if (!call.function->has_ceiling) return true;
    const NullableDatum ceiling = tuple_.evaluate(Items<ExprState>(call.options).back());
    // A negative one is none.
    return !ceiling.isnull &&
           (DatumGetInt32(ceiling.value) < 0 || -least <= DatumGetInt32(ceiling.value));
  });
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

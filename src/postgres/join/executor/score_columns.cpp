#include "postgres/join/executor/score_columns.h"

#include "postgres/support/border.h"

namespace pgk::postgres::join {

ScoreColumns::ScoreColumns(const JoinPlan& plan, const ScanTuple& tuple)
    : tuple_(tuple),
      columns_(allocate<ScoreColumn>(list_length(plan.functions))),
      computed_(tuple.compile(plan.computed())),
      cutoffs_(tuple.compile_filter(plan.cutoffs)) {
  for (int i = 0; i < list_length(plan.functions); ++i) {
    const ScoreFunction& function = score_function(list_nth_int(plan.functions, i));
    List* const arguments = Items<List>(plan.arguments)[i];
    columns_[i] = {
        &function,
        tuple.compile(makeFuncExpr(list_nth_oid(plan.function_oids, i), function.result, arguments,
                                   InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL)),
        tuple.compile(function.has_ceiling ? llast(arguments) : nullptr)};
  }
}

size_t ScoreColumns::longest_bytes() const {
  size_t longest = kMaxLength;
  for (const ScoreColumn& column : columns_)
    longest = std::min(longest, column.function->longest_text);
  return longest;
}

void ScoreColumns::show(double score) const {
  const bool is_null = score == search::kRejected;
  int place = tuple_.first_score();
  for (const ScoreColumn& column : columns_)
    tuple_.set(place++, {is_null ? 0 : column.function->value_of(score), is_null});
}

void ScoreColumns::compute() const {
  int place = tuple_.first_score();
  for (const ScoreColumn& column : columns_) tuple_.set(place++, tuple_.evaluate(column.sql));
  complete();
}

bool ScoreColumns::is_exact_from(double least) const {
  return std::ranges::all_of(columns_, [&](const ScoreColumn& column) {
    if (column.ceiling == nullptr) return true;
    const NullableDatum ceiling = tuple_.evaluate(column.ceiling);
    // A negative one is none.
    return !ceiling.isnull &&
           (DatumGetInt32(ceiling.value) < 0 || -least <= DatumGetInt32(ceiling.value));
  });
}

// The conditions themselves are tried, so that strict comparisons, reals, NaN and NULL all mean
// just what they do in SQL.
std::optional<double> ScoreColumns::least_score(const search::Traits& traits) const {
  return postgres::least_score(traits, [&](double score) {
    show(score);
    return reaches_cutoffs();
  });
}

}  // namespace pgk::postgres::join

// The functions that score one pair.
#include "measures/pair_scorer.h"
#include "measures/trigram/word_scorer.h"
#include "postgres/values/options.h"
#include "postgres/values/records.h"
#include "postgres/values/texts.h"
#include "postgres/values/words.h"

namespace pgk::postgres {
namespace {

double score_of(const measures::Formula& formula, Bytes a, Bytes b) {
  const Form form = measures::spelling_of(formula).form;
  a = in_form(form, a);
  b = in_form(form, b);
  return call_cpp([&] {
    static Pacer pacer(check_for_interrupts);
    static measures::PairScorer scorer(server_encoding(), pacer);
    return scorer.score(formula, a, b);
  });
}

double score_of(const measures::Formula& formula, FunctionCallInfo fcinfo) {
  const Bytes a = read_text(fcinfo, 0, "a");
  return score_of(formula, a, read_text(fcinfo, 1, "b"));
}

double word_similarity(trigram::Stretch stretch, FunctionCallInfo fcinfo) {
  const Bytes needle = in_form(Form::kWords, read_text(fcinfo, 0, "needle"));
  const Bytes haystack = in_form(Form::kWords, read_text(fcinfo, 1, "haystack"));
  return call_cpp([&] {
    static Pacer pacer(check_for_interrupts);
    static trigram::WordScorer scorer(server_encoding(), pacer);
    scorer.set_needle(needle);
    return scorer.score(haystack, stretch, 0);
  });
}

void require_alike(const Record& a, const Record& b) {
  if (a.dimensions() > 1 || b.dimensions() > 1) {
    ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
            errmsg("a record must have one dimension, not %d",
                   std::max(a.dimensions(), b.dimensions())));
  }
  if (a.field_count() != b.field_count()) {
    ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
            errmsg("a has %zu fields, but b has %zu", a.field_count(), b.field_count()));
  }
  if (a.field_count() == 0)
    ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
            errmsg("a record must have at least one field"));
}

}  // namespace

PGK_SQL_FUNCTION(pg_kernels_jaro_winkler) {
  PG_RETURN_FLOAT8(score_of(read_jaro_winkler(fcinfo), fcinfo));
}

PGK_SQL_FUNCTION(pg_kernels_jaro_winkler_similarity) {
  PG_RETURN_FLOAT8(score_of(jaro_winkler::Formula(), fcinfo));
}

PGK_SQL_FUNCTION(pg_kernels_jaro_winkler_distance) {
  PG_RETURN_FLOAT8(1 - score_of(jaro_winkler::Formula(), fcinfo));
}

PGK_SQL_FUNCTION(pg_kernels_jaro_similarity) {
  PG_RETURN_FLOAT8(score_of(jaro_winkler::Formula{.prefix_weight = 0}, fcinfo));
}

PGK_SQL_FUNCTION(pg_kernels_edit_distance) {
  PG_RETURN_INT32(-static_cast<int32>(score_of(edit::Formula(), fcinfo)));
}

PGK_SQL_FUNCTION(pg_kernels_edit_similarity) {
  PG_RETURN_FLOAT8(score_of(edit::Formula{.is_similarity = true}, fcinfo));
}

PGK_SQL_FUNCTION(pg_kernels_osa_distance) {
  PG_RETURN_INT32(-static_cast<int32>(score_of(edit::Formula{.swaps = true}, fcinfo)));
}

PGK_SQL_FUNCTION(pg_kernels_osa_similarity) {
  PG_RETURN_FLOAT8(score_of(edit::Formula{.is_similarity = true, .swaps = true}, fcinfo));
}

PGK_SQL_FUNCTION(pg_kernels_trigram_similarity) {
  PG_RETURN_FLOAT8(score_of(trigram::Formula(), fcinfo));
}

PGK_SQL_FUNCTION(pg_kernels_trigram_distance) {
  PG_RETURN_FLOAT8(1 - score_of(trigram::Formula(), fcinfo));
}

PGK_SQL_FUNCTION(pg_kernels_trigram_word_similarity) {
  PG_RETURN_FLOAT8(word_similarity(trigram::Stretch::kAnywhere, fcinfo));
}

PGK_SQL_FUNCTION(pg_kernels_trigram_strict_word_similarity) {
  PG_RETURN_FLOAT8(word_similarity(trigram::Stretch::kAtWords, fcinfo));
}

PGK_SQL_FUNCTION(pg_kernels_record_similarity) {
  if (PG_ARGISNULL(0) || PG_ARGISNULL(1)) PG_RETURN_NULL();
  Record a(PG_GETARG_DATUM(0));
  Record b(PG_GETARG_DATUM(1));
  require_alike(a, b);
  const record::Rules rules = read_rules(fcinfo, a.field_count());
  PG_RETURN_FLOAT8(rules.score(0, [&](size_t field, double /*cutoff*/) {
    const std::optional<Bytes> of_a = a.next_field();
    const std::optional<Bytes> of_b = b.next_field();
    require_short(of_a.value_or(Bytes()), "a", field + 1);
    require_short(of_b.value_or(Bytes()), "b", field + 1);
    return of_a && of_b ? score_of(rules.fields[field].formula, *of_a, *of_b) : record::kMissing;
  }));
}

}  // namespace pgk::postgres

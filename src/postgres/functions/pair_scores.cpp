// The functions that score one pair.
#include "measures/pair_scorer.h"
#include "postgres/values/records.h"
#include "postgres/values/texts.h"
#include "postgres/values/words.h"

namespace pgk::postgres {
namespace {

using measures::PairScorer;

template <class Score>
double with_scorer(const Score& score) {
  return call_cpp([&] {
    static PairScorer scorer(server_encoding(), check_for_interrupts);
    return score(scorer);
  });
}

struct Texts {
  Bytes a;
  Bytes b;
};

Texts read_pair(FunctionCallInfo fcinfo) {
  return {read_text(fcinfo, 0, "a"), read_text(fcinfo, 1, "b")};
}

Texts in_words(Texts texts) {
  GrowingArray<uint8_t> words;
  words.extend(texts.a.size() + texts.b.size() + 2);  // almost always all that it needs
  words.clear();
  append_words(texts.a, words);
  const size_t first = words.size();
  append_words(texts.b, words);
  return {words.items().first(first), words.items().subspan(first)};
}

double jaro_winkler_of(FunctionCallInfo fcinfo, jaro_winkler::Scoring scoring) {
  const Texts texts = read_pair(fcinfo);
  return with_scorer(
      [&](PairScorer& scorer) { return scorer.jaro_winkler(scoring, texts.a, texts.b); });
}

double edit_score_of(FunctionCallInfo fcinfo, edit::Scoring scoring) {
  const Texts texts = read_pair(fcinfo);
  return with_scorer([&](PairScorer& scorer) { return scorer.edit(scoring, texts.a, texts.b); });
}

double trigram_similarity_of(FunctionCallInfo fcinfo) {
  const Texts words = in_words(read_pair(fcinfo));
  return with_scorer([&](PairScorer& scorer) { return scorer.trigram(words.a, words.b); });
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
  PG_RETURN_FLOAT8(jaro_winkler_of(fcinfo, read_scoring(fcinfo)));
}

PGK_SQL_FUNCTION(pg_kernels_jaro_winkler_similarity) {
  PG_RETURN_FLOAT8(jaro_winkler_of(fcinfo, {}));
}

PGK_SQL_FUNCTION(pg_kernels_jaro_winkler_distance) {
  PG_RETURN_FLOAT8(1 - jaro_winkler_of(fcinfo, {}));
}

PGK_SQL_FUNCTION(pg_kernels_jaro_similarity) {
  PG_RETURN_FLOAT8(jaro_winkler_of(fcinfo, {.prefix_weight = 0}));
}

PGK_SQL_FUNCTION(pg_kernels_edit_distance) {
  PG_RETURN_INT32(-static_cast<int32>(edit_score_of(fcinfo, {})));
}

PGK_SQL_FUNCTION(pg_kernels_edit_similarity) {
  PG_RETURN_FLOAT8(edit_score_of(fcinfo, {.is_similarity = true}));
}

PGK_SQL_FUNCTION(pg_kernels_trigram_similarity) { PG_RETURN_FLOAT8(trigram_similarity_of(fcinfo)); }

PGK_SQL_FUNCTION(pg_kernels_trigram_distance) {
  PG_RETURN_FLOAT8(1 - trigram_similarity_of(fcinfo));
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
    if (!of_a || !of_b) return record::kMissing;
    Texts texts{*of_a, *of_b};
    if (rules.fields[field].kind == record::Kind::kTrigram) texts = in_words(texts);
    return with_scorer(
        [&](PairScorer& scorer) { return scorer.field(rules, field, texts.a, texts.b); });
  }));
}

}  // namespace pgk::postgres

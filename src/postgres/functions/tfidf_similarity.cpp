// The TF-IDF score of one pair.
#include "measures/tfidf/scorer.h"
#include "postgres/functions/call_state.h"
#include "postgres/functions/model_argument.h"
#include "postgres/values/texts.h"
#include "postgres/values/tfidf_json.h"
#include "postgres/values/words.h"

namespace pgk::postgres {

PGK_SQL_FUNCTION(pg_kernels_tfidf_similarity) {
  TfidfCache& cache = made_once(fcinfo, [] { return TfidfCache::create_in(CurrentMemoryContext); });
  const tfidf::Weights weights = model_argument(fcinfo, cache).view();
  const Bytes a = in_form(Form::kFolded, read_text(fcinfo, 0, "a"));
  const Bytes b = in_form(Form::kFolded, read_text(fcinfo, 1, "b"));
  PG_RETURN_FLOAT8(call_cpp([&] {
    static tfidf::Scorer scorer;
    return scorer.score(weights, a, b);
  }));
}

}  // namespace pgk::postgres

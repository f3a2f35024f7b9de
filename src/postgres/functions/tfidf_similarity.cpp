// The TF-IDF score of one pair.
#include "measures/tfidf/scorer.h"
#include "postgres/functions/model_argument.h"
#include "postgres/values/texts.h"
#include "postgres/values/tfidf_json.h"
#include "postgres/values/words.h"

namespace pgk::postgres {

PGK_SQL_FUNCTION(pg_kernels_tfidf_similarity) {
  FmgrInfo& function = *fcinfo->flinfo;
  if (function.fn_extra == nullptr) function.fn_extra = TfidfCache::create_in(function.fn_mcxt);
  const tfidf::Weights weights =
      model_argument(fcinfo, *static_cast<TfidfCache*>(function.fn_extra)).view();
  const Bytes a = in_form(Form::kFolded, read_text(fcinfo, 0, "a"));
  const Bytes b = in_form(Form::kFolded, read_text(fcinfo, 1, "b"));
  PG_RETURN_FLOAT8(call_cpp([&] {
    static tfidf::Scorer scorer;
    return scorer.score(weights, a, b);
  }));
}

}  // namespace pgk::postgres

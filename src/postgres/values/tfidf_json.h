// A TF-IDF model as users store it. Every later release must read this, and score the same by it.
//
//   {"version": 1, "texts": 3, "unseen": 2386, "trigrams": {" ac": 1288, "acm": 1693, ...}}
//
// Weights are in thousandths.
#pragma once

#include "measures/tfidf/learning.h"
#include "postgres/values/model_cache.h"

namespace pgk::postgres {

Datum write_tfidf_model(const tfidf::Census& census);

// From C++. Fails if the model is damaged.
tfidf::WeightTable read_tfidf_model(Datum model);

using TfidfCache = ModelCache<read_tfidf_model>;

}  // namespace pgk::postgres

// A TF-IDF model as users store it. Every later release must read this, and score the same by it.
//
//   {"version": 1, "texts": 3, "unseen": 2386, "trigrams": {" ac": 1288, "acm": 1693, ...}}
//
// Weights are in thousandths. A letter that the server's encoding lacks is written as \+0003BC.
#pragma once

#include "measures/tfidf/learning.h"
#include "postgres/support/border.h"

namespace pgk::postgres {

Datum write_tfidf_model(const tfidf::Census& census);

// From C++. Fails if the model is damaged.
tfidf::WeightTable read_tfidf_model(Datum model);

}  // namespace pgk::postgres

// The scores of single pairs, which define the measure.
#pragma once

#include "measures/tfidf/weights.h"

namespace pgk::tfidf {

// Keeps its tables from pair to pair, so that a query's calls allocate nothing.
class Scorer {
 public:
  // Of two folded texts.
  double score(const Weights& weights, Bytes a, Bytes b);

 private:
  std::vector<Symbol> letters_;
  // A hash set of both texts' trigrams, and for each slot the last text that had it.
  std::vector<Trigram> trigrams_;
  std::vector<uint8_t> owners_;
};

}  // namespace pgk::tfidf

// The score of single pairs.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "measures/jaro_winkler/pattern.h"
#include "text/encoding.h"

namespace pgk::jaro_winkler {

// Keeps its tables from pair to pair, so that a query's calls allocate nothing.
class ScalarScorer {
 public:
  // Neither text may be longer than kMaxLength characters.
  double score(Scoring scoring, Encoding encoding, Bytes a, Bytes b);

 private:
  Symbols encode(Encoding encoding, Bytes text, std::vector<Symbol>& symbols);

  // Characters of one byte are their own symbols. The others are numbered as they come.
  boost::unordered_flat_map<Character, Symbol> wide_;
  std::vector<Symbol> a_;
  std::vector<Symbol> b_;
  Memory memory_;
  Pattern pattern_{memory_, 2 * kByteValues};
};

}  // namespace pgk::jaro_winkler

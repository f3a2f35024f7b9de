// The scores of single pairs, by any measure.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "measures/edit/scorer.h"
#include "measures/jaro_winkler/pattern.h"
#include "measures/record/score.h"
#include "text/encoding.h"

namespace pgk::measures {

// Keeps its tables from pair to pair, so that a query's calls allocate nothing. No text may be
// longer than kMaxLength characters.
class PairScorer {
 public:
  PairScorer(Encoding encoding, std::function<void()> check)
      : encoding_(encoding), pacer_(std::move(check)) {}

  double jaro_winkler(jaro_winkler::Scoring scoring, Bytes a, Bytes b);
  double edit(edit::Scoring scoring, Bytes a, Bytes b);
  // Of texts in words.
  double trigram(Bytes a, Bytes b);
  double field(const record::Rules& rules, size_t field, Bytes a, Bytes b);

 private:
  struct Patterns {
    jaro_winkler::Pattern jaro_winkler;
    edit::Scorer edit;
  };

  // The shorter first.
  std::pair<Symbols, Symbols> encode(Bytes a, Bytes b);
  Symbols encode(Bytes text, std::vector<Symbol>& symbols);
  Patterns make_patterns(size_t alphabet_size) {
    return {{memory_, alphabet_size}, {memory_, pacer_, alphabet_size}};
  }
  void forget();

  Encoding encoding_;
  Pacer pacer_;
  Memory memory_;
  // Characters of one byte are their own symbols. The others are numbered as they come.
  boost::unordered_flat_map<Character, Symbol> wide_;
  std::vector<Symbol> a_;
  std::vector<Symbol> b_;
  Patterns patterns_ = make_patterns(2 * kByteValues);
};

}  // namespace pgk::measures

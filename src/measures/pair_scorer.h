// The scores of single pairs of texts, each in its measure's form. No text may be longer than
// kMaxLength characters.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "measures/scorer.h"

namespace pgk::measures {

// Keeps its tables from pair to pair, so that a query's calls allocate nothing.
class PairScorer {
 public:
  // The pacer must outlive it.
  PairScorer(Encoding encoding, Pacer& pacer) : encoding_(encoding), pacer_(pacer) {}

  double score(const Formula& formula, Bytes query, Bytes target);

  // For one query against many targets, as an index scores its probe.
  void set_query(const Formula& formula, Bytes query);
  // Or kRejected if it is surely below `cutoff`.
  double score(Bytes target, double cutoff);
  // See TextMeasure.
  double bound(int size, int shared, int prefix) const;
  bool favours_prefix() const;

 private:
  // Characters of one byte are their own symbols, and the queries' others are numbered as they
  // come. All the rest are this one.
  static constexpr Symbol kStranger = kByteValues;

  template <class WideSymbol>
  Symbols encode(Bytes text, std::vector<Symbol>& symbols, const WideSymbol& wide_symbol) const;

  Encoding encoding_;
  Pacer& pacer_;
  Memory memory_;
  boost::unordered_flat_map<Character, Symbol> wide_;
  size_t alphabet_size_ = kStranger + 1;
  Scorer scorer_{memory_, pacer_, alphabet_size_};
  Formula formula_;
  Speller speller_ = nullptr;
  std::vector<Symbol> query_symbols_;
  std::vector<Symbol> target_symbols_;
  Symbols query_;
};

}  // namespace pgk::measures

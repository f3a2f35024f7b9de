// What the jobs compare, and the pairs that they find. Positions count from 0.
#pragma once

#include "measures/jaro_winkler/score.h"
#include "text/encoding.h"

namespace pgk::jaro_winkler {

struct Side {
  Column texts;   // sliced; entry by entry, field by field
  Column blocks;  // sliced; one key an entry, if the comparison is blocked

  void serialize(auto&& visit) { visit(texts, blocks); }
};

// What is compared, and how.
struct Comparison {
  Side left;
  Side right;
  Encoding encoding;
  Scoring scoring;
  // One a field if entries are records, whose NULL fields score 0. Without weights entries are
  // plain texts, and NULL ones match nothing.
  std::span<const double> weights;
  bool blocked = false;  // only entries with equal keys that are not NULL are compared

  void serialize(auto&& visit) { visit(left, right, encoding, scoring, weights, blocked); }
  void validate() const;

  size_t field_count() const { return std::max<size_t>(weights.size(), 1); }
  size_t size(const Side& side) const { return side.texts.size() / field_count(); }
};

struct Pair {
  uint32_t query;
  uint32_t target;
  double score;
};

}  // namespace pgk::jaro_winkler

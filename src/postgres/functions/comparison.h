// The arguments that join, best and clusters share, checked and read as a Comparison.
#pragma once

#include <optional>

#include "postgres/values/arrays.h"
#include "search/comparison.h"

namespace pgk::postgres {

// Where join and best have their arguments, which differ by ids and by best's k.
struct SidesLayout {
  // After min_score: both sides' blocks, weights, prefix_weight and variant.
  explicit SidesLayout(int count) : min_score(count - 6) {}

  // `side` is 0 for left and 1 for right.
  bool has_ids() const { return min_score >= 4; }
  int ids(int side) const { return 2 * side; }
  int texts(int side) const { return has_ids() ? 2 * side + 1 : side; }
  int k() const { return min_score - 1; }
  int blocks(int side) const { return min_score + 1 + side; }
  int weights() const { return min_score + 3; }

  int min_score;
};

// One side's arguments. Without ids, an entry's id is its position.
struct Side {
  bool has_blocks() const { return blocks.raw != nullptr; }

  std::optional<Array> ids;
  Array texts;
  Array blocks;
};

// With no left side, for the right side's comparison with itself.
jaro_winkler::Comparison read_comparison(FunctionCallInfo fcinfo, const Side* left,
                                         const Side& right, const Array& weights);

}  // namespace pgk::postgres

// The arguments that join, best and clusters share, checked and read for the search.
#pragma once

#include <optional>

#include "measures/comparison.h"
#include "postgres/values/arrays.h"

namespace pgk::postgres {

// Where join and best have their arguments. Their beginnings differ, by ids and by best's k, so
// the options are counted from the end.
class SidesLayout {
 public:
  explicit SidesLayout(int count) : count_(count) {}

  // `side` is 0 for left and 1 for right.
  bool has_ids() const { return min_score() >= kSideArgumentsWithIds; }
  int ids(int side) const { return 2 * side; }
  int texts(int side) const { return has_ids() ? 2 * side + 1 : side; }
  int k() const { return min_score() - 1; }
  int min_score() const { return count_ - kMinScore; }
  int blocks(int side) const { return count_ - (side == 0 ? kLeftBlocks : kRightBlocks); }
  int weights() const { return count_ - kWeights; }

 private:
  enum FromTheEnd { kVariant = 1, kPrefixWeight, kWeights, kRightBlocks, kLeftBlocks, kMinScore };
  static constexpr int kSideArgumentsWithIds = 4;

  int count_;
};

// One side's arguments. Without ids, an entry's id is its position.
struct SideArguments {
  bool has_blocks() const { return !blocks.is_null(); }
  void read() {
    if (ids) ids->read();
    texts.read();
    blocks.read();
  }

  std::optional<Array> ids;
  Array texts;
  Array blocks;
};

struct Sides {
  measures::Comparison comparison;
  Side queries;  // the left side
  Side targets;
};

// With no left side, for the right side's comparison with itself.
Sides read_sides(FunctionCallInfo fcinfo, const SideArguments* left, const SideArguments& right,
                 const Array& weights);
// The same, with the same errors, for a right side that is resident and need not have been read.
// It leaves the targets empty. Any blocks must have byte keys.
Sides read_left_side(FunctionCallInfo fcinfo, const SideArguments& left, const SideArguments& right,
                     const Array& weights);

}  // namespace pgk::postgres

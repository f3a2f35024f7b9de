// Where join and best have their arguments.
#pragma once

namespace pgk::postgres {

// Their beginnings differ, by ids and by best's k, so the options are counted from the end.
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

}  // namespace pgk::postgres

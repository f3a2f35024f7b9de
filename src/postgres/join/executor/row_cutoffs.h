// The least score of each outer row, where that depends on the row. A search takes one cutoff, so
// the rows are asked for in a few levels.
#pragma once

#include "postgres/join/executor/input.h"

namespace pgk::postgres::join {

class RowCutoffs {
 public:
  // For all rows alike, or for none.
  void set(std::optional<double> cutoff);
  // Each is `least` or more.
  void find(BoundReader& bound, const search::Traits& traits, double least, const Entries& outer,
            Range rows, const ScanTuple& tuple);
  void release() { each_.release(); }

  // The cutoff of each, in rising order.
  std::span<const double> levels() const { return levels_.items(); }
  bool is_uniform() const { return each_.size() == 0; }
  bool is_in_level(uint32_t row, size_t level) const {
    return is_uniform() ||
           (each_[row] >= levels_[level] &&
            each_[row] < (level + 1 < levels_.size() ? levels_[level + 1] : search::kSatisfied));
  }
  // For a pair that reaches its level's.
  bool is_reached(const search::Pair& pair) const {
    return is_uniform() || pair.score >= each_[pair.query];
  }

 private:
  void add_level(double cutoff);
  void thin_out_levels();

  GrowingArray<double> levels_;
  GrowingArray<double> each_;
};

}  // namespace pgk::postgres::join

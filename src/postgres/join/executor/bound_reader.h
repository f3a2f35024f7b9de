// Gives a search's Bound the values of its inputs.
#pragma once

#include "postgres/join/executor/guarded.h"
#include "postgres/join/executor/scan_tuple.h"

namespace pgk::postgres::join {

class BoundReader {
 public:
  BoundReader(const BoundPlan& plan, const ScanTuple& tuple);

  Bound& bound() { return bound_; }
  bool has(Step::Kind kind) const { return !inputs_[kind].empty(); }

  // From the scan tuple. An input that fails may be anything, and its pairs are left to SQL.
  void read(Step::Kind kind);
  // The same for rows 0 to `count`, all at once. show(row) returns whether that one takes part.
  template <class Show>
  void read_range(Step::Kind kind, uint32_t count, const Show& show) {
    for (Input& input : inputs_[kind]) input.so_far = {};
    for (uint32_t row = 0; row < count; ++row) {
      if (!show(row)) continue;
      for (Input& input : inputs_[kind]) input.so_far = input.so_far | evaluate(input);
    }
    restore_range(kind);
  }
  void restore_range(Step::Kind kind);
  // Those that read() has set, one after the other.
  void copy_values(Step::Kind kind, Possible* values) const;
  size_t count(Step::Kind kind) const { return inputs_[kind].size(); }

 private:
  struct Input {
    int number;
    Oid type;
    ExprState* sql;
    Guard guard;
    Possible so_far;
  };

  Possible evaluate(const Input& input) const;

  const ScanTuple& tuple_;
  Bound bound_;
  std::array<std::span<Input>, Step::kInner + 1> inputs_;
  Bitmapset* parameters_;
};

}  // namespace pgk::postgres::join

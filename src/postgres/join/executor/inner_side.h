// The inner side's parts. The first is read only as far as it is needed, and kept if it is all.
#pragma once

#include "postgres/join/executor/join_memory.h"
#include "postgres/join/executor/row_order.h"

namespace pgk::postgres::join {

class InnerSide {
 public:
  InnerSide(Input& input, JoinMemory& memory, const Plan& child, const RowOrder& order)
      : input_(input), memory_(memory), child_(child), order_(order) {}

  InnerRows state() const { return state_; }
  const HeldRows& rows() const { return input_.rows(); }
  // Of all parts; by the planner until they are read.
  double expected_rows() const {
    const auto read = static_cast<double>(input_.rows_read());
    return state_ == InnerRows::kWhole ? read : std::max(read, child_.plan_rows);
  }
  bool is_empty() { return input_.rows_read() == 0 && !input_.has_more(); }
  // Whether the held rows would serve another run.
  bool is_reusable() const { return has_keys_ && state_ != InnerRows::kInParts; }

  // For rows that are only to be returned as unmatched.
  void do_without_keys() { has_keys_ = has_keys_ && state_ == InnerRows::kWhole; }

  // Adds so many rows to the first part, unless that is complete.
  void read_more(size_t count) {
    if (state_ != InnerRows::kToCome) return;
    const size_t wanted = rows().size() + count;
    if (memory_.fill_inner(wanted, has_keys_) && rows().size() == wanted) return;
    state_ = input_.has_more() ? InnerRows::kInParts : InnerRows::kWhole;
    order_.sort(input_.rows());
  }
  // Once a parallel join has put all rows together, in memory or in files.
  void begin_again(InnerRows state) { state_ = state; }
  void complete_first_part() { read_more(kMaxEntries); }

  bool has_next_part() { return state_ == InnerRows::kInParts && input_.has_more(); }
  // `will_return` is whether return_to_first_part() may follow the last.
  void read_next_part(bool will_return) {
    if (will_return && input_.position() == 0) input_.start_spilling();
    input_.begin_part();
    read_part();
  }
  void return_to_first_part() {
    input_.rewind();
    read_part();
  }

  void release() {
    input_.release();
    has_keys_ = false;
  }
  void rescan() {
    input_.rescan();
    state_ = InnerRows::kToCome;
    has_keys_ = true;
  }

 private:
  void read_part() {
    memory_.fill_inner(kMaxEntries, has_keys_);
    order_.sort(input_.rows());
  }

  Input& input_;
  JoinMemory& memory_;
  const Plan& child_;
  const RowOrder& order_;
  InnerRows state_ = InnerRows::kToCome;
  bool has_keys_ = true;
};

}  // namespace pgk::postgres::join

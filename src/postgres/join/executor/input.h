// Reads one side of the join, a part at a time.
#pragma once

#include "postgres/join/executor/text_reader.h"

namespace pgk::postgres::join {

// A part ends at the first row that reaches any of these.
struct PartLimits {
  size_t rows;
  size_t bytes;  // in this backend
  size_t engine_bytes;
  bool is_prepared_at_once;  // or in rounds, so that the engine need only hold a copy
};

class Input {
 public:
  Input(const JoinPlan& plan, SideIndex side, PlanState* child, const ScanTuple& tuple,
        TextReader& reader);

  const HeldRows& rows() const { return rows_; }
  // In this backend, with what the join adds for each row.
  size_t bytes() const;
  void show(size_t row) const { rows_.show(row, tuple_.values(side_), tuple_.nulls(side_)); }
  // The number of rows in the earlier parts.
  size_t position() const { return position_; }

  bool has_more();
  // Replaces the held rows. Unless they `can_pair`, all are held, and nothing is evaluated.
  void read_part(const PartLimits& limits, bool can_pair);
  // Adds to them, if they are not full by these limits.
  void read_on(const PartLimits& limits, bool can_pair);
  bool is_full(const PartLimits& limits) const;

  // While the first part is held: keeps it and the later ones in a file.
  void start_spilling();
  // Once all are read: reads them again from that file.
  void rewind();
  // Forgets everything, and runs the child again.
  void rescan();
  void end();

 private:
  TupleTableSlot* fetch();
  SearchKey key_of(const TupleTableSlot* row) const;
  std::optional<uint64_t> hash_keys() const;

  const SideIndex side_;
  const bool keeps_unmatched_;
  PlanState* const child_;
  const ScanTuple& tuple_;
  TextReader& reader_;
  const int text_column_;
  ExprState* const text_;
  ExprState* const filter_;
  List* const keys_;
  List* const collations_;
  std::span<FmgrInfo> hash_functions_;

  HeldRows rows_;
  size_t position_ = 0;
  TupleTableSlot* next_ = nullptr;
  bool has_ended_ = false;
  Tuplestorestate* spill_ = nullptr;
  TupleTableSlot* spilled_ = nullptr;
  bool reads_spill_ = false;
};

}  // namespace pgk::postgres::join

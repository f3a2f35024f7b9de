// Reads one side of the join, a part at a time.
#pragma once

#include "postgres/join/executor/branch.h"
#include "postgres/join/executor/shared_files.h"

namespace pgk::postgres::join {

// A part ends at the first row that reaches either.
struct PartLimits {
  size_t bytes;  // in this backend
  size_t engine_bytes;
  bool is_prepared_at_once;  // or in rounds, so that the engine need only hold a copy
};

// How much of the inner side is held. Until its first part is complete, that is not known.
enum class InnerRows { kToCome, kWhole, kInParts };

class Input;

// The held rows as one search has them.
struct Entries {
  uint32_t row_of(uint32_t entry) const { return owners == nullptr ? entry : (*owners)[entry]; }
  Range of(Range rows) const;
  // Puts its row into the scan tuple.
  void show(uint32_t entry) const;

  const Input& input;
  const HeldRows& keys;
  const GrowingArray<uint32_t>* owners;
};

class Input {
 public:
  // With a reader for each search.
  Input(const JoinPlan& plan, SideIndex side, PlanState* child, const ScanTuple& tuple,
        std::span<TextReader> readers);

  const HeldRows& rows() const { return rows_; }
  HeldRows& rows() { return rows_; }
  Entries entries(size_t search) const;
  // In this backend, with what the join adds for each row.
  size_t bytes() const;
  void show(size_t row) const { rows_.show(row, tuple_.values(side_), tuple_.nulls(side_)); }
  // Of a row that is shown. Only one that is odd or unblocked can fail to, perhaps with an error.
  bool passes_filter(size_t row) const {
    const RowKind kind = rows_.kind(row);
    return (kind != RowKind::kOdd && kind != RowKind::kUnblocked) || keys_.passes_filter();
  }
  // The number of rows in the earlier parts.
  size_t position() const { return position_; }
  size_t rows_read() const { return position_ + rows_.size(); }

  bool has_more();
  // Drops the held rows, to make room for the next.
  void begin_part();
  // Adds to them until they are full, or so many. Unless they `can_pair`, all are held, and nothing
  // is evaluated.
  void read_on(size_t rows, const PartLimits& limits, bool can_pair);
  bool is_full(const PartLimits& limits) const;

  // For a parallel join. Writes the held rows and all that are left of the child's.
  void write_all(SharedFiles& files);
  // Holds a copy of a row of another process.
  void adopt(const HeldRows& others, size_t row);
  // From now on, it has no rows but those of the files; or, with none, those that it holds.
  void leave_child(SharedFiles* files);
  // Those that it holds are shared, and only so many bytes are for this process to answer for.
  void answer_for(size_t bytes) { own_bytes_ = bytes; }
  size_t own_bytes() const { return own_bytes_.value_or(bytes()); }
  TupleTableSlot* make_slot(const TupleTableSlotOps& kind) const;

  // While the first part is held: keeps it and the later ones in a file, unless that is so already.
  void start_spilling();
  // Once all are read: reads them again from that file.
  void rewind();
  // Frees its memory and its file. Only a rescan may follow.
  void release();
  // Forgets everything, and runs the child again.
  void rescan();

 private:
  TupleTableSlot* fetch();
  void end_spill();
  void clear();

  const SideIndex side_;
  const bool keeps_unmatched_;
  PlanState* const child_;
  const ScanTuple& tuple_;
  KeyReader keys_;

  HeldRows rows_;
  std::span<Branch> branches_;
  size_t position_ = 0;
  TupleTableSlot* next_ = nullptr;
  bool has_begun_ = false;
  bool has_ended_ = false;
  Tuplestorestate* spill_ = nullptr;
  TupleTableSlot* spilled_ = nullptr;
  bool reads_spill_ = false;
  SharedFiles* files_ = nullptr;
  std::optional<size_t> own_bytes_;
};

}  // namespace pgk::postgres::join

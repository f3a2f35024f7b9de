#include "postgres/join/executor/input.h"

#include "text/distinct_texts.h"

namespace pgk::postgres::join {
namespace {

// What the matcher and its block chains may add for each row.
constexpr size_t kBookkeepingBytes = 24;
// Offsets into the texts have 32 bits.
constexpr size_t kMostSearchBytes = kMaxEntries;
constexpr int kSpillBufferKilobytes = 64;

}  // namespace

Input::Input(const JoinPlan& plan, SideIndex side, PlanState* child, const ScanTuple& tuple,
             TextReader& texts)
    : side_(side),
      keeps_unmatched_(plan.keeps_unmatched(side)),
      child_(child),
      tuple_(tuple),
      keys_(plan, side, tuple, texts),
      rows_(ExecGetResultType(child), keys_.text_column(), keys_.has_blocks()) {}

size_t Input::bytes() const { return rows_.bytes() + rows_.size() * kBookkeepingBytes; }

TupleTableSlot* Input::fetch() {
  if (reads_spill_)
    return tuplestore_gettupleslot(spill_, true, false, spilled_) ? spilled_ : nullptr;
  has_begun_ = true;
  TupleTableSlot* const row = ExecProcNode(child_);
  return TupIsNull(row) ? nullptr : row;
}

bool Input::has_more() {
  if (next_ == nullptr && !has_ended_) has_ended_ = (next_ = fetch()) == nullptr;
  return !has_ended_;
}

bool Input::is_full(const PartLimits& limits) const {
  const size_t prepared =
      limits.is_prepared_at_once
          ? prepared_bytes(rows_.size(), rows_.field_count(), rows_.text_bytes())
          : 0;
  return rows_.size() > 0 && (bytes() >= limits.bytes || rows_.search_bytes() >= kMostSearchBytes ||
                              rows_.search_bytes() + prepared >= limits.engine_bytes);
}

void Input::begin_part() {
  position_ += rows_.size();
  rows_.clear();
}

void Input::read_on(size_t rows, const PartLimits& limits, bool can_pair) {
  if (can_pair) keys_.prepare();
  while (rows_.size() < rows && !is_full(limits) && has_more()) {
    tuple_.next_row();
    TupleTableSlot* const row = std::exchange(next_, nullptr);
    slot_getallattrs(row);
    MemoryContext caller = MemoryContextSwitchTo(tuple_.context()->ecxt_per_tuple_memory);
    const SearchKey key = can_pair ? keys_.read(row) : SearchKey{RowKind::kExcluded};
    MemoryContextSwitchTo(caller);
    if (can_pair && key.kind == RowKind::kExcluded && !keeps_unmatched_) continue;
    rows_.add(row->tts_values, row->tts_isnull, key);
    if (spill_ != nullptr && !reads_spill_) tuplestore_puttupleslot(spill_, row);
  }
  rows_.pad_slices();
}

void Input::start_spilling() {
  if (spill_ != nullptr) return;
  TupleDesc columns = ExecGetResultType(child_);
  if (spilled_ == nullptr)
    spilled_ = ExecInitExtraTupleSlot(child_->state, columns, &TTSOpsMinimalTuple);
  spill_ = tuplestore_begin_heap(false, false, kSpillBufferKilobytes);
  for (size_t row = 0; row < rows_.size(); ++row) {
    CHECK_FOR_INTERRUPTS();
    show(row);
    tuplestore_putvalues(spill_, columns, tuple_.values(side_), tuple_.nulls(side_));
  }
}

void Input::rewind() {
  tuplestore_rescan(spill_);
  reads_spill_ = true;
  has_ended_ = false;
  position_ = 0;
  rows_.clear();
}

void Input::release() {
  end_spill();
  rows_.release();
}

void Input::rescan() {
  end_spill();
  rows_.clear();
  position_ = 0;
  next_ = nullptr;
  has_ended_ = reads_spill_ = false;
  // A child whose parameters have changed starts again by itself.
  if (std::exchange(has_begun_, false) && child_->chgParam == nullptr) ExecReScan(child_);
}

void Input::end_spill() {
  if (spill_ == nullptr) return;
  ExecClearTuple(spilled_);
  tuplestore_end(std::exchange(spill_, nullptr));
}

}  // namespace pgk::postgres::join

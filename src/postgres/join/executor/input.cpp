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

Range Entries::of(Range rows) const {
  if (owners == nullptr) return rows;
  const std::span all = owners->items();
  return Range::of(std::ranges::lower_bound(all, rows.begin) - all.begin(),
                   std::ranges::lower_bound(all, rows.end) - all.begin());
}

void Entries::show(uint32_t entry) const { input.show(row_of(entry)); }

Input::Input(const JoinPlan& plan, SideIndex side, PlanState* child, const ScanTuple& tuple,
             std::span<TextReader> readers)
    : side_(side),
      keeps_unmatched_(plan.keeps_unmatched(side)),
      child_(child),
      tuple_(tuple),
      keys_(plan.sides[side], side, tuple, plan.texts(side), readers[0]),
      rows_(ExecGetResultType(child), keys_.text_column(), keys_.has_blocks()),
      branches_(create_each<Branch>(plan.has_branches ? readers.size() : 0, [&](size_t i) {
        return Branch(plan.searches[i], side, tuple, readers[i]);
      })) {}

Entries Input::entries(size_t search) const {
  if (branches_.empty()) return {*this, rows_, nullptr};
  return {*this, branches_[search].entries(), branches_[search].owners()};
}

size_t Input::bytes() const {
  const auto of = [](const HeldRows& rows) {
    return rows.bytes() + rows.size() * kBookkeepingBytes;
  };
  size_t total = of(rows_);
  for (Branch& branch : branches_) total += of(branch.entries());
  return total;
}

TupleTableSlot* Input::fetch() {
  if (files_ != nullptr) return files_->read();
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
  size_t searched = 0;
  size_t prepared = 0;
  const auto count = [&](const HeldRows& rows) {
    searched += rows.search_bytes();
    if (limits.is_prepared_at_once)
      prepared += prepared_bytes(rows.size(), rows.field_count(), rows.text_bytes());
  };
  if (branches_.empty()) count(rows_);
  for (Branch& branch : branches_) count(branch.entries());
  return rows_.size() > 0 && (bytes() >= limits.bytes || searched >= kMostSearchBytes ||
                              searched + prepared >= limits.engine_bytes);
}

void Input::clear() {
  own_bytes_.reset();
  rows_.clear();
  std::ranges::for_each(branches_, &Branch::clear);
}

void Input::begin_part() {
  position_ += rows_.size();
  clear();
}

void Input::read_on(size_t rows, const PartLimits& limits, bool can_pair) {
  if (can_pair) {
    keys_.prepare();
    std::ranges::for_each(branches_, &Branch::prepare);
  }
  while (rows_.size() < rows && !is_full(limits) && has_more()) {
    tuple_.next_row();
    TupleTableSlot* const row = std::exchange(next_, nullptr);
    slot_getallattrs(row);
    MemoryContext caller = MemoryContextSwitchTo(tuple_.context()->ecxt_per_tuple_memory);
    const SearchKey key = can_pair ? keys_.read(row) : SearchKey{RowKind::kExcluded};
    const bool is_held = !can_pair || key.kind != RowKind::kExcluded || keeps_unmatched_;
    for (Branch& branch : branches_.first(is_held ? branches_.size() : 0))
      branch.add(row, rows_.size(), key.kind);
    MemoryContextSwitchTo(caller);
    if (!is_held) continue;
    rows_.add(row->tts_values, row->tts_isnull, key);
    if (spill_ != nullptr && !reads_spill_) tuplestore_puttupleslot(spill_, row);
  }
  rows_.pad_slices();
  for (Branch& branch : branches_) branch.entries().pad_slices();
}

TupleTableSlot* Input::make_slot(const TupleTableSlotOps& kind) const {
  return ExecInitExtraTupleSlot(child_->state, ExecGetResultType(child_), &kind);
}

void Input::write_all(SharedFiles& files) {
  TupleTableSlot* const held = make_slot(TTSOpsVirtual);
  for (size_t row = 0; row < rows_.size(); ++row) {
    CHECK_FOR_INTERRUPTS();
    rows_.show(row, ExecClearTuple(held)->tts_values, held->tts_isnull);
    files.write(ExecStoreVirtualTuple(held));
  }
  while (has_more()) files.write(std::exchange(next_, nullptr));
  clear();
}

void Input::adopt(const HeldRows& others, size_t row) {
  CHECK_FOR_INTERRUPTS();
  others.show(row, tuple_.values(side_), tuple_.nulls(side_));
  rows_.add(tuple_.values(side_), tuple_.nulls(side_), others.key_of(row));
}

void Input::leave_child(SharedFiles* files) {
  files_ = files;
  has_ended_ = files == nullptr;
}

void Input::start_spilling() {
  if (spill_ != nullptr || files_ != nullptr) return;
  TupleDesc columns = ExecGetResultType(child_);
  if (spilled_ == nullptr) spilled_ = make_slot(TTSOpsMinimalTuple);
  spill_ = tuplestore_begin_heap(false, false, kSpillBufferKilobytes);
  for (size_t row = 0; row < rows_.size(); ++row) {
    CHECK_FOR_INTERRUPTS();
    show(row);
    tuplestore_putvalues(spill_, columns, tuple_.values(side_), tuple_.nulls(side_));
  }
}

void Input::rewind() {
  files_ != nullptr ? files_->rewind() : tuplestore_rescan(spill_);
  reads_spill_ = true;
  has_ended_ = false;
  position_ = 0;
  clear();
}

void Input::release() {
  end_spill();
  rows_.release();
  std::ranges::for_each(branches_, &Branch::release);
}

void Input::rescan() {
  end_spill();
  clear();
  position_ = 0;
  next_ = nullptr;
  has_ended_ = reads_spill_ = false;
  // A child whose parameters have changed starts again by itself.
  if (std::exchange(has_begun_, false) && child_->chgParam == nullptr) ExecReScan(child_);
}

void Input::end_spill() {
  if (files_ != nullptr) std::exchange(files_, nullptr)->close();
  if (spill_ == nullptr) return;
  ExecClearTuple(spilled_);
  tuplestore_end(std::exchange(spill_, nullptr));
}

}  // namespace pgk::postgres::join

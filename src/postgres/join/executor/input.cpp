#include "postgres/join/executor/input.h"

#include "runtime/keys.h"
#include "text/distinct_texts.h"

namespace pgk::postgres::join {
namespace {

// What the matcher and its block chains may add for each row.
constexpr size_t kBookkeepingBytes = 24;
// Offsets into the texts have 32 bits.
constexpr size_t kMostSearchBytes = kMaxEntries;
constexpr int kSpillBufferKilobytes = 64;

int column_of(Expr* text, int first) {
  const auto* const column = PGK_AS(Var, without_relabel(text));
  return column == nullptr ? -1 : column->varattno - 1 - first;
}

}  // namespace

Input::Input(const JoinPlan& plan, SideIndex side, PlanState* child, const ScanTuple& tuple,
             TextReader& reader)
    : side_(side),
      keeps_unmatched_(plan.keeps_unmatched(side)),
      child_(child),
      tuple_(tuple),
      reader_(reader),
      text_column_(column_of(plan.text(side), tuple.start(side))),
      text_(text_column_ >= 0 ? nullptr : tuple.compile(plan.text(side))),
      filter_(tuple.compile_filter(plan.sides[side].filter)),
      keys_(tuple.compile_each(plan.sides[side].keys)),
      collations_(plan.key_collations),
      hash_functions_(allocate<FmgrInfo>(list_length(keys_))),
      rows_(ExecGetResultType(child), text_column_, keys_ != NIL) {
  for (int i = 0; i < list_length(keys_); ++i)
    fmgr_info(list_nth_oid(plan.sides[side].hash_functions, i), &hash_functions_[i]);
}

size_t Input::bytes() const { return rows_.bytes() + rows_.size() * kBookkeepingBytes; }

TupleTableSlot* Input::fetch() {
  if (reads_spill_)
    return tuplestore_gettupleslot(spill_, true, false, spilled_) ? spilled_ : nullptr;
  TupleTableSlot* const row = ExecProcNode(child_);
  return TupIsNull(row) ? nullptr : row;
}

bool Input::has_more() {
  if (next_ == nullptr && !has_ended_) has_ended_ = (next_ = fetch()) == nullptr;
  return !has_ended_;
}

std::optional<uint64_t> Input::hash_keys() const {
  uint64_t hash = 0;
  for (int i = 0; i < list_length(keys_); ++i) {
    const NullableDatum key = tuple_.evaluate(Items<ExprState>(keys_)[i]);
    if (key.isnull) return std::nullopt;
    hash = scramble(hash) + DatumGetUInt32(FunctionCall1Coll(
                                &hash_functions_[i], list_nth_oid(collations_, i), key.value));
  }
  return hash;
}

SearchKey Input::key_of(const TupleTableSlot* row) const {
  if (text_ != nullptr || filter_ != nullptr || keys_ != NIL) {
    std::copy_n(row->tts_values, tuple_.width(side_), tuple_.values(side_));
    std::copy_n(row->tts_isnull, tuple_.width(side_), tuple_.nulls(side_));
  }
  const std::optional<uint64_t> block = tuple_.passes(filter_) ? hash_keys() : std::nullopt;
  if (!block) return {RowKind::kExcluded};
  const NullableDatum value = text_ != nullptr ? tuple_.evaluate(text_)
                                               : NullableDatum{row->tts_values[text_column_],
                                                               row->tts_isnull[text_column_]};
  if (value.isnull) return {.kind = RowKind::kNull, .block = *block};
  return reader_.read(value.value, *block);
}

bool Input::is_full(const PartLimits& limits) const {
  const size_t prepared =
      limits.is_prepared_at_once
          ? prepared_bytes(rows_.size(), rows_.field_count(), rows_.text_bytes())
          : 0;
  return rows_.size() >= limits.rows || bytes() >= limits.bytes ||
         rows_.search_bytes() >= kMostSearchBytes ||
         rows_.search_bytes() + prepared >= limits.engine_bytes;
}

void Input::read_part(const PartLimits& limits, bool can_pair) {
  position_ += rows_.size();
  rows_.clear();
  read_on(limits, can_pair);
}

void Input::read_on(const PartLimits& limits, bool can_pair) {
  while (has_more()) {
    tuple_.next_row();
    TupleTableSlot* const row = std::exchange(next_, nullptr);
    slot_getallattrs(row);
    MemoryContext caller = MemoryContextSwitchTo(tuple_.context()->ecxt_per_tuple_memory);
    const SearchKey key = can_pair ? key_of(row) : SearchKey{RowKind::kExcluded};
    MemoryContextSwitchTo(caller);
    if (can_pair && key.kind == RowKind::kExcluded && !keeps_unmatched_) continue;
    rows_.add(row->tts_values, row->tts_isnull, key);
    if (spill_ != nullptr && !reads_spill_) tuplestore_puttupleslot(spill_, row);
    if (is_full(limits)) break;
  }
  rows_.pad_slices();
}

void Input::start_spilling() {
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

void Input::rescan() {
  end();
  rows_.clear();
  position_ = 0;
  next_ = nullptr;
  has_ended_ = reads_spill_ = false;
  // A child whose parameters have changed starts again by itself.
  if (child_->chgParam == nullptr) ExecReScan(child_);
}

void Input::end() {
  if (spill_ == nullptr) return;
  ExecClearTuple(spilled_);
  tuplestore_end(std::exchange(spill_, nullptr));
}

}  // namespace pgk::postgres::join

#include "postgres/join/executor/ranker.h"

#include "postgres/support/border.h"

namespace pgk::postgres::join {
namespace {

constexpr int kFirstKey = 1;
// The outer row before the keys, and the inner position after them.
constexpr int kOwnKeys = 2;

}  // namespace

void Ranker::set_up() {
  const int count = list_length(keys_);
  Const* const number = makeNullConst(INT8OID, -1, InvalidOid);
  List* columns = lappend(lcons(number, list_copy(plan_.sort_keys)), number);
  for (int i = tuple_.start(kInner); i < tuple_.first_output(); ++i) {
    const Form_pg_attribute column = TupleDescAttr(tuple_.description(), i);
    columns =
        lappend(columns, makeNullConst(column->atttypid, column->atttypmod, column->attcollation));
  }
  TupleDesc description = ExecTypeFromExprList(columns);
  EState* const state = tuple_.node()->state;
  added_ = ExecInitExtraTupleSlot(state, description, &TTSOpsVirtual);
  sorted_ = ExecInitExtraTupleSlot(state, description, &TTSOpsMinimalTuple);
  last_ = ExecInitExtraTupleSlot(state, description, &TTSOpsMinimalTuple);
  if (!plan_.with_ties) return;

  const std::span numbers = allocate<AttrNumber>(count);
  const std::span equalities = allocate<Oid>(count);
  const std::span collations = allocate<Oid>(count);
  for (int i = 0; i < count; ++i) {
    numbers[i] = static_cast<AttrNumber>(kFirstKey + i + 1);
    equalities[i] = Items<SortGroupClause>(plan_.sort_clauses)[i]->eqop;
    collations[i] = TupleDescAttr(description, kFirstKey + i)->attcollation;
  }
  is_tie_ = execTuplesMatchPrepare(description, count, numbers.data(), equalities.data(),
                                   collations.data(), tuple_.node());
}

void Ranker::begin(RankRange range, size_t memory) {
  if (added_ == nullptr) set_up();
  const int count = list_length(keys_) + kOwnKeys;
  MemoryContext caller = MemoryContextSwitchTo(tuple_.context()->ecxt_per_tuple_memory);
  const std::span numbers = allocate<AttrNumber>(count);
  const std::span operators = allocate<Oid>(count);
  const std::span collations = allocate<Oid>(count);
  const std::span nulls_first = allocate_zeroed<bool>(count);
  MemoryContextSwitchTo(caller);
  for (int i = 0; i < count; ++i) {
    numbers[i] = static_cast<AttrNumber>(i + 1);
    operators[i] = Int8LessOperator;
    collations[i] = TupleDescAttr(added_->tts_tupleDescriptor, i)->attcollation;
  }
  int key = kFirstKey;
  for (const SortGroupClause* const clause : Items<SortGroupClause>(plan_.sort_clauses)) {
    operators[key] = clause->sortop;
    nulls_first[key++] = clause->nulls_first;
  }
  sort_ = tuplesort_begin_heap(added_->tts_tupleDescriptor, count, numbers.data(), operators.data(),
                               collations.data(), nulls_first.data(),
                               static_cast<int>(memory / kKiB), nullptr, {});
  range_ = range;
  row_ = -1;
}

void Ranker::add(uint32_t outer_row, size_t inner_position) {
  ExecClearTuple(added_);
  int column = 0;
  const auto append = [&](NullableDatum value) {
    added_->tts_values[column] = value.value;
    added_->tts_isnull[column++] = value.isnull;
  };
  append({Int64GetDatum(outer_row), false});
  for (ExprState* const key : Items<ExprState>(keys_)) append(tuple_.evaluate(key));
  append({Int64GetDatum(static_cast<int64>(inner_position)), false});
  for (int i = tuple_.start(kInner); i < tuple_.first_output(); ++i) append(tuple_.get(i));
  tuplesort_puttupleslot(sort_, ExecStoreVirtualTuple(added_));
}

bool Ranker::ties_with_last() const {
  tuple_.context()->ecxt_innertuple = last_;
  tuple_.context()->ecxt_outertuple = sorted_;
  return plan_.with_ties && tuple_.passes(is_tie_);
}

std::optional<uint32_t> Ranker::next() {
  while (tuplesort_gettupleslot(sort_, true, false, sorted_, nullptr)) {
    tuple_.next_row();
    slot_getallattrs(sorted_);
    const int64 row = DatumGetInt64(sorted_->tts_values[0]);
    rank_ = std::exchange(row_, row) == row ? rank_ + 1 : 1;
    if (rank_ == range_.last && plan_.with_ties) ExecCopySlot(last_, sorted_);
    if (rank_ <= range_.skipped || (rank_ > range_.last && !ties_with_last())) continue;

    const int first_column = list_length(keys_) + kOwnKeys;
    const int count = tuple_.first_output() - tuple_.start(kInner);
    std::copy_n(sorted_->tts_values + first_column, count, tuple_.values(kInner));
    std::copy_n(sorted_->tts_isnull + first_column, count, tuple_.nulls(kInner));
    return row;
  }
  return std::nullopt;
}

void Ranker::end() {
  if (!is_in_use()) return;
  ExecClearTuple(sorted_);
  tuplesort_end(std::exchange(sort_, nullptr));
}

}  // namespace pgk::postgres::join

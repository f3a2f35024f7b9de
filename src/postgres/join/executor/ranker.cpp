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
  listed_ = ExecInitExtraTupleSlot(state, description, &TTSOpsVirtual);
  sorted_ = ExecInitExtraTupleSlot(state, description, &TTSOpsMinimalTuple);
  last_ = ExecInitExtraTupleSlot(state, description, &TTSOpsMinimalTuple);
  set_up_order(description);
  if (!plan_.with_ties) return;

  const std::span equalities = allocate<Oid>(count);
  for (int i = 0; i < count; ++i)
    equalities[i] = Items<SortGroupClause>(plan_.sort_clauses)[i]->eqop;
  is_tie_ = execTuplesMatchPrepare(description, count, &numbers_[kFirstKey], equalities.data(),
                                   &collations_[kFirstKey], tuple_.node());
}

void Ranker::set_up_order(TupleDesc description) {
  const int count = list_length(keys_) + kOwnKeys;
  numbers_ = allocate<AttrNumber>(count);
  operators_ = allocate<Oid>(count);
  collations_ = allocate<Oid>(count);
  nulls_first_ = allocate<bool>(count);
  const std::span order = allocate_zeroed<SortSupportData>(count);
  for (int i = 0; i < count; ++i) {
    const SortGroupClause* const clause =
        i < kFirstKey || i == count - 1 ? nullptr
                                        : Items<SortGroupClause>(plan_.sort_clauses)[i - kFirstKey];
    numbers_[i] = static_cast<AttrNumber>(i + 1);
    operators_[i] = clause == nullptr ? Int8LessOperator : clause->sortop;
    order[i].ssup_cxt = CurrentMemoryContext;
    order[i].ssup_collation = collations_[i] = TupleDescAttr(description, i)->attcollation;
    order[i].ssup_nulls_first = nulls_first_[i] = clause != nullptr && clause->nulls_first;
    PrepareSortSupportFromOrderingOp(operators_[i], &order[i]);
  }
  shortlist_ = create<Shortlist>(description, order, plan_.with_ties);
}

void Ranker::begin(RankRange range, size_t memory) {
  if (added_ == nullptr) set_up();
  sort_ = tuplesort_begin_heap(added_->tts_tupleDescriptor, static_cast<int>(numbers_.size()),
                               numbers_.data(), operators_.data(), collations_.data(),
                               nulls_first_.data(), static_cast<int>(memory / kKiB), nullptr, {});
  range_ = range;
  row_ = -1;
  has_next_ = false;
}

void Ranker::add(uint32_t outer_row, size_t inner_position, size_t search) {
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
  ExecStoreVirtualTuple(added_);
  if (range_.last == RankRange().last) return tuplesort_puttupleslot(sort_, added_);
  // A row's pairs mostly come together. Where they do not, the sort merges their shortlists.
  if (row_ != outer_row || search_ != search) sort_shortlist();
  row_ = outer_row;
  search_ = search;
  if (!shortlist_->add(added_, range_.last)) sort_shortlist();
}

void Ranker::sort() {
  sort_shortlist();
  tuplesort_performsort(sort_);
  row_ = -1;
}

bool Ranker::ties_with_last() const {
  tuple_.context()->ecxt_innertuple = last_;
  tuple_.context()->ecxt_outertuple = sorted_;
  return plan_.with_ties && tuple_.passes(is_tie_);
}

std::optional<uint32_t> Ranker::next_outer_row() {
  while (!has_next_) {
    if (!tuplesort_gettupleslot(sort_, true, false, sorted_, nullptr)) return std::nullopt;
    tuple_.next_row();
    slot_getallattrs(sorted_);
    const int64 row = DatumGetInt64(sorted_->tts_values[0]);
    const int64 position = DatumGetInt64(sorted_->tts_values[numbers_.size() - 1]);
    if (std::exchange(position_, position) == position && row_ == row) continue;
    rank_ = std::exchange(row_, row) == row ? rank_ + 1 : 1;
    if (rank_ == range_.last && plan_.with_ties) ExecCopySlot(last_, sorted_);
    has_next_ = rank_ > range_.skipped && (rank_ <= range_.last || ties_with_last());
  }
  return row_;
}

void Ranker::take() {
  has_next_ = false;
  const int first_column = list_length(keys_) + kOwnKeys;
  const int count = tuple_.first_output() - tuple_.start(kInner);
  std::copy_n(sorted_->tts_values + first_column, count, tuple_.values(kInner));
  std::copy_n(sorted_->tts_isnull + first_column, count, tuple_.nulls(kInner));
}

void Ranker::end() {
  if (!is_in_use()) return;
  ExecClearTuple(sorted_);
  tuplesort_end(std::exchange(sort_, nullptr));
}

}  // namespace pgk::postgres::join

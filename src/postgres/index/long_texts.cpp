#include "postgres/index/long_texts.h"

#include "postgres/index/columns.h"
#include "postgres/index/postings.h"

namespace pgk::postgres::fuzzy {

// None if the scan cannot see the row.
std::optional<double> LongTexts::closeness_of(index::Row row) const {
  const Key& order = *wanted_.scores_long_texts;  // NOLINT(bugprone-unchecked-optional-access)
  std::optional<double> closeness;
  call_postgres([&] {
    EState* const state = CreateExecutorState();
    MemoryContext caller = MemoryContextSwitchTo(state->es_query_cxt);
    TupleTableSlot* const slot = table_slot_create(scan_->heapRelation, nullptr);
    scan_->xs_heaptid = place_of(row);
    if (index_fetch_heap(scan_, slot)) {
      std::array<Datum, INDEX_MAX_KEYS> values;
      std::array<bool, INDEX_MAX_KEYS> nulls;
      GetPerTupleExprContext(state)->ecxt_scantuple = slot;
      FormIndexDatum(BuildIndexInfo(scan_->indexRelation), slot, state, values.data(),
                     nulls.data());
      const int column = text_column(scan_->indexRelation);
      const double if_null =
          DatumGetBool(order.setting.value) ? index::kNullFirstScore : index::kNullLastScore;
      closeness =
          nulls[column] ? if_null : order.function->closeness_of(order.evaluate(values[column]));
    }
    ExecDropSingleTupleTableSlot(slot);
    MemoryContextSwitchTo(caller);
    FreeExecutorState(state);
  });
  return closeness;
}

// If the probe itself is too long, the search is in no order, and all of its rows are held.
std::optional<index::Hit> LongTexts::merge(std::optional<index::Hit> next) {
  has_ended_ = !next;
  if (next && (next->score == index::kTooLongFirstScore || !wanted_.request.is_ordered)) {
    if (const std::optional<double> closeness = closeness_of(next->row)) {
      held_.push_back({*closeness, next->row});
      std::ranges::push_heap(held_, {}, &index::Hit::score);
    }
    return std::nullopt;
  }
  next_ = next;
  return take_due();
}

std::optional<index::Hit> LongTexts::take_due() {
  const auto comes_first = [&](const index::Hit& held) {
    const ScoreFunction& function = *wanted_.scores_long_texts->function;
    return has_ended_ || (next_ && held.score >= function.closeness(std::max(next_->score, -1.0)));
  };
  if (held_.empty() || !comes_first(held_.front())) return std::exchange(next_, std::nullopt);
  std::ranges::pop_heap(held_, {}, &index::Hit::score);
  const index::Hit best = held_.back();
  held_.pop_back();
  return best;
}

}  // namespace pgk::postgres::fuzzy

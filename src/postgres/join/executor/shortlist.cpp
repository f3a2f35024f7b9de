#include "postgres/join/executor/shortlist.h"

namespace pgk::postgres::join {
namespace {

constexpr size_t kFewestToPrune = 16;

}  // namespace

Shortlist::Shortlist(TupleDesc columns, std::span<SortSupportData> order, bool with_ties)
    : columns_(columns),
      order_(order),
      with_ties_(with_ties),
      copies_(AllocSetContextCreate(CurrentMemoryContext, "fuzzy ties", ALLOCSET_DEFAULT_SIZES)) {}

int Shortlist::compare(const HeldPair& a, const HeldPair& b, size_t keys) const {
  int order = 0;
  for (size_t i = 0; i < keys && order == 0; ++i)
    order = ApplySortComparator(a.values[i], a.nulls[i], b.values[i], b.nulls[i], &order_[i]);
  return order;
}

bool Shortlist::add(const TupleTableSlot* pair, uint64 count) {
  const HeldPair given{nullptr, pair->tts_values, pair->tts_isnull};
  if (kept_ > 0 && compare(given, pairs_[kept_ - 1], deciding_keys()) > 0) return true;
  MemoryContext caller = MemoryContextSwitchTo(copies_);
  const HeldPair entry{heap_form_tuple(columns_, given.values, given.nulls),
                       allocate<Datum>(columns_->natts).data(),
                       allocate<bool>(columns_->natts).data()};
  MemoryContextSwitchTo(caller);
  heap_deform_tuple(entry.copy, columns_, entry.values, entry.nulls);
  pairs_.push_back(entry);
  if (pairs_.size() >= 2 * kept_ + kFewestToPrune && pairs_.size() / 2 >= count) keep_first(count);
  return MemoryContextMemAllocated(copies_, false) < work_mem * kKiB;
}

void Shortlist::keep_first(uint64 count) {
  if (pairs_.size() <= count) return;
  const auto in_order = [](const void* a, const void* b, void* list) {
    const auto& self = *static_cast<Shortlist*>(list);
    return self.compare(*static_cast<const HeldPair*>(a), *static_cast<const HeldPair*>(b),
                        self.order_.size());
  };
  qsort_arg(&pairs_[0], pairs_.size(), sizeof(HeldPair), in_order, this);
  kept_ = count;
  while (kept_ < pairs_.size() && compare(pairs_[kept_], pairs_[count - 1], deciding_keys()) == 0) {
    ++kept_;
  }
  for (const HeldPair& beaten : pairs_.items().subspan(kept_)) {
    heap_freetuple(beaten.copy);
    pfree(beaten.values);
    pfree(beaten.nulls);
  }
  pairs_.shorten(kept_);
}

void Shortlist::move_to(Tuplesortstate* sort, TupleTableSlot* slot, uint64 count) {
  keep_first(count);
  for (const HeldPair& entry : pairs_.items()) {
    ExecClearTuple(slot);
    std::copy_n(entry.values, columns_->natts, slot->tts_values);
    std::copy_n(entry.nulls, columns_->natts, slot->tts_isnull);
    tuplesort_puttupleslot(sort, ExecStoreVirtualTuple(slot));
  }
  pairs_.clear();
  kept_ = 0;
  MemoryContextReset(copies_);
}

}  // namespace pgk::postgres::join

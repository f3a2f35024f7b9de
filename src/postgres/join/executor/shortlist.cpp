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

int Shortlist::compare(const Entry& a, const Entry& b, size_t keys) const {
  int order = 0;
  for (size_t i = 0; i < keys && order == 0; ++i)
    order = ApplySortComparator(a.values[i], a.nulls[i], b.values[i], b.nulls[i], &order_[i]);
  return order;
}

bool Shortlist::add(const TupleTableSlot* pair, uint64 count) {
  const Entry given{nullptr, pair->tts_values, pair->tts_isnull};
  if (kept_ > 0 && compare(given, entries_[kept_ - 1], deciding_keys()) > 0) return true;
  MemoryContext caller = MemoryContextSwitchTo(copies_);
  const Entry entry{heap_form_tuple(columns_, given.values, given.nulls),
                    allocate<Datum>(columns_->natts).data(),
                    allocate<bool>(columns_->natts).data()};
  MemoryContextSwitchTo(caller);
  heap_deform_tuple(entry.copy, columns_, entry.values, entry.nulls);
  entries_.push_back(entry);
  if (entries_.size() >= 2 * kept_ + kFewestToPrune && entries_.size() / 2 >= count)
    keep_first(count);
  return MemoryContextMemAllocated(copies_, false) < work_mem * kKiB;
}

void Shortlist::keep_first(uint64 count) {
  if (entries_.size() <= count) return;
  const auto in_order = [](const void* a, const void* b, void* list) {
    const auto& self = *static_cast<Shortlist*>(list);
    return self.compare(*static_cast<const Entry*>(a), *static_cast<const Entry*>(b),
                        self.order_.size());
  };
  qsort_arg(&entries_[0], entries_.size(), sizeof(Entry), in_order, this);
  kept_ = count;
  while (kept_ < entries_.size() &&
         compare(entries_[kept_], entries_[count - 1], deciding_keys()) == 0) {
    ++kept_;
  }
  for (const Entry& beaten : entries_.items().subspan(kept_)) {
    heap_freetuple(beaten.copy);
    pfree(beaten.values);
    pfree(beaten.nulls);
  }
  entries_.shorten(kept_);
}

void Shortlist::move_to(Tuplesortstate* sort, TupleTableSlot* slot, uint64 count) {
  keep_first(count);
  for (const Entry& entry : entries_.items()) {
    ExecClearTuple(slot);
    std::copy_n(entry.values, columns_->natts, slot->tts_values);
    std::copy_n(entry.nulls, columns_->natts, slot->tts_isnull);
    tuplesort_puttupleslot(sort, ExecStoreVirtualTuple(slot));
  }
  entries_.clear();
  kept_ = 0;
  MemoryContextReset(copies_);
}

}  // namespace pgk::postgres::join

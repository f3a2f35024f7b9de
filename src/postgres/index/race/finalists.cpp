#include "postgres/index/race/finalists.h"

#include "postgres/support/nodes.h"

namespace pgk::postgres::fuzzy {

Finalists::Finalists(size_t count, TupleDesc columns, List* clauses)
    : columns_(columns),
      order_(allocate_zeroed<SortSupportData>(list_length(clauses))),
      offered_(allocate<NullableDatum>(order_.size())),
      copies_(AllocSetContextCreate(CurrentMemoryContext, "finalists", ALLOCSET_SMALL_SIZES)),
      list_(count) {
  for (int i = 0; i < list_length(clauses); ++i) {
    const SortGroupClause* const clause = Items<SortGroupClause>(clauses)[i];
    order_[i].ssup_cxt = CurrentMemoryContext;
    order_[i].ssup_collation = TupleDescAttr(columns, i + 1)->attcollation;
    order_[i].ssup_nulls_first = clause->nulls_first;
    PrepareSortSupportFromOrderingOp(clause->sortop, &order_[i]);
  }
}

void Finalists::clear() {
  list_ = Shortlist<Finalist>(list_.k());
  MemoryContextReset(copies_);
}

bool Finalists::comes_first(const Finalist& a, const Finalist& b) const {
  if (a.hit.score != b.hit.score) return a.hit.score > b.hit.score;
  int order = 0;
  for (size_t i = 0; i < order_.size() && order == 0; ++i) {
    order = ApplySortComparator(a.tie_breakers[i].value, a.tie_breakers[i].isnull,
                                b.tie_breakers[i].value, b.tie_breakers[i].isnull, &order_[i]);
  }
  return order < 0;
}

// On a full list it takes over the memory of the worst, which it is about to replace.
Finalists::Finalist Finalists::keep(const Finalist& offered) const {
  MemoryContext caller = MemoryContextSwitchTo(copies_);
  const bool is_full = all().size() == list_.k();
  NullableDatum* const kept =
      is_full ? all()[0].tie_breakers : allocate<NullableDatum>(order_.size()).data();
  for (int i = 0; i < std::ssize(order_); ++i) {
    const Form_pg_attribute column = TupleDescAttr(columns_, i + 1);
    if (is_full && !column->attbyval && !kept[i].isnull) pfree(DatumGetPointer(kept[i].value));
    kept[i] = offered.tie_breakers[i];
    if (!kept[i].isnull) kept[i].value = datumCopy(kept[i].value, column->attbyval, column->attlen);
  }
  MemoryContextSwitchTo(caller);
  return {offered.hit, kept};
}

void Finalists::offer(const index::Hit& hit, TupleTableSlot* row) {
  for (int i = 0; i < std::ssize(offered_); ++i)
    offered_[i].value = slot_getattr(row, i + 2, &offered_[i].isnull);
  list_.offer(
      {hit, offered_.data()},
      [&](const Finalist& a, const Finalist& b) { return comes_first(a, b); }, copies_,
      [&](const Finalist& offered) { return keep(offered); });
}

}  // namespace pgk::postgres::fuzzy

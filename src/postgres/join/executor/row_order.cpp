#include "postgres/join/executor/row_order.h"

#include <numeric>

#include "postgres/values/ordering.h"

namespace pgk::postgres::join {

RowOrder::RowOrder(const JoinPlan& plan, const ScanTuple& tuple)
    : keys_(allocate_zeroed<SortSupportData>(list_length(plan.order_columns))) {
  for (size_t i = 0; i < keys_.size(); ++i) {
    const Var& column = *Items<Var>(plan.order_columns)[i];
    const SortGroupClause& clause = *Items<SortGroupClause>(plan.sort_clauses)[i + 1];
    keys_[i].ssup_cxt = CurrentMemoryContext;
    keys_[i].ssup_collation = column.varcollid;
    keys_[i].ssup_nulls_first = clause.nulls_first;
    keys_[i].ssup_attno = static_cast<AttrNumber>(column.varattno - 1 - tuple.start(kInner));
    PrepareSortSupportFromOrderingOp(clause.sortop, &keys_[i]);
  }
}

int RowOrder::compare(const HeldRows& rows, uint32_t a, uint32_t b) const {
  CHECK_FOR_INTERRUPTS();
  for (SortSupportData& key : keys_) {
    const NullableDatum of_a = rows.value(a, key.ssup_attno);
    const NullableDatum of_b = rows.value(b, key.ssup_attno);
    if (const int order =
            ApplySortComparator(of_a.value, of_a.isnull, of_b.value, of_b.isnull, &key))
      return order;
  }
  return 0;
}

void RowOrder::sort(HeldRows& rows) const {
  uint32_t sorted = 1;
  while (exists() && sorted < rows.size() && compare(rows, sorted - 1, sorted) <= 0) ++sorted;
  if (!exists() || sorted >= rows.size()) return;
  const std::span<uint32_t> order = allocate<uint32_t>(rows.size());
  std::iota(order.begin(), order.end(), 0);
  sort_numbers(order, [&](uint32_t a, uint32_t b) { return compare(rows, a, b); });
  rows.reorder(order);
  pfree(order.data());
}

// Of equal rows, those of an earlier run come first.
std::span<uint32_t> RowOrder::places_of(const HeldRows& rows, std::span<const Range> runs,
                                        size_t own) const {
  const std::span<uint32_t> places = allocate<uint32_t>(runs[own].size());
  std::iota(places.begin(), places.end(), 0);
  for (size_t other = 0; other < runs.size(); ++other) {
    const int most = other < own ? 0 : -1;
    uint32_t next = runs[other].begin;
    for (uint32_t i = 0; other != own && i < places.size(); ++i) {
      while (next < runs[other].end && compare(rows, next, runs[own].begin + i) <= most) ++next;
      places[i] += next - runs[other].begin;
    }
  }
  return places;
}

}  // namespace pgk::postgres::join

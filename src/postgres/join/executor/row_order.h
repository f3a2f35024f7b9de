// The order of the inner rows by the further sort keys. The search breaks ties by position.
#pragma once

#include "postgres/join/executor/held_rows.h"
#include "postgres/join/executor/scan_tuple.h"

namespace pgk::postgres::join {

class RowOrder {
 public:
  RowOrder(const JoinPlan& plan, const ScanTuple& tuple);

  bool exists() const { return !keys_.empty(); }
  void sort(HeldRows& rows) const;
  // For each row of one run, its place among all. The runs are sorted, and follow each other.
  std::span<uint32_t> places_of(const HeldRows& rows, std::span<const Range> runs,
                                size_t own) const;

 private:
  int compare(const HeldRows& rows, uint32_t a, uint32_t b) const;

  std::span<SortSupportData> keys_;
};

}  // namespace pgk::postgres::join

// pg_trgm scores texts that are too long for the index to keep. In an order, their rows are read
// from the table and scored by its function, and then wait for their turn. For use from C++.
#pragma once

#include <vector>

#include "postgres/index/wanted.h"

namespace pgk::postgres::fuzzy {

class LongTexts {
 public:
  LongTexts(IndexScanDesc scan, const Wanted& wanted) : scan_(scan), wanted_(wanted) {}

  // Takes the search's next row, or its end. Gives the row that is due; none if it needs another.
  std::optional<index::Hit> merge(std::optional<index::Hit> next);
  // One that is due before the search goes on.
  std::optional<index::Hit> take_due();

 private:
  std::optional<double> closeness_of(index::Row row) const;

  IndexScanDesc scan_;
  const Wanted& wanted_;
  std::vector<index::Hit> held_;  // a heap, by closeness
  std::optional<index::Hit> next_;
  bool has_ended_ = false;
};

}  // namespace pgk::postgres::fuzzy

// The rival's first rows by all keys of an ORDER BY that has a LIMIT. Without them, the sort above
// would have every row that ties in its score fetched a second time.
#pragma once

#include "index/search/search.h"
#include "postgres/support/shortlist.h"

namespace pgk::postgres::fuzzy {

class Finalists {
 public:
  struct Finalist {
    index::Hit hit;
    NullableDatum* tie_breakers;
  };

  // The rival's columns after the first are the tie-breakers, each with a SortGroupClause.
  Finalists(size_t count, TupleDesc columns, List* clauses);

  void clear();
  void offer(const index::Hit& hit, TupleTableSlot* row);
  std::span<const Finalist> all() const { return list_.items(); }

 private:
  bool comes_first(const Finalist& a, const Finalist& b) const;
  Finalist keep(const Finalist& offered) const;

  TupleDesc columns_;
  const std::span<SortSupportData> order_;
  const std::span<NullableDatum> offered_;
  MemoryContext copies_;
  Shortlist<Finalist> list_;
};

}  // namespace pgk::postgres::fuzzy

// A search that outlasts merges: it gives each row once, though the pages that it has yet to read
// may go to other owners at any time. So no page need ever wait for a reader.
#pragma once

#include "index/row_set.h"
#include "index/search/search.h"

namespace pgk::index {

class LastingSearch {
 public:
  // If `may_repeat`, it need not remember the rows that it has given.
  LastingSearch(Pages& pages, const Contents& contents, Question& question, const Request& request,
                bool may_repeat = false);

  // As Search::next.
  std::optional<Hit> next(const std::function<bool()>& must_pause = {});

 private:
  bool is_new(const Hit& hit);

  Pages& pages_;
  Kind kind_;
  bool is_ordered_;
  bool may_repeat_;
  Search search_;
  bool is_behind_ = false;
  bool has_been_behind_ = false;

  // In an order, only those with the last score: all with a better one have been given.
  RowSet given_;
  double last_score_ = kNullFirstScore;
};

}  // namespace pgk::index

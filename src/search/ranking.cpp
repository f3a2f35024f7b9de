#include "search/ranking.h"

#include "runtime/fetch_ahead.h"
#include "runtime/parallel.h"

namespace pgk::search {

Ranking::Ranking(Context& context, const DistinctTexts& queries, const DistinctTexts& targets,
                 std::vector<Buffer<Pair>> batches)
    : queries_(queries), targets_(targets), pairs_(concatenate<Pair>(context, std::move(batches))) {
  parallel_sort(context, pairs_, [](const Pair& a, const Pair& b) {
    return a.query != b.query ? a.query < b.query : Better()(a, b);
  });
  begin_run(0);
}

void Ranking::advance() {
  entry_ = queries_.next_equal(entry_);
  if (entry_ == kNone) begin_run(run_.data() + run_.size() - pairs_.data());
}

void Ranking::begin_run(size_t start) {
  constexpr size_t kAhead = 16;
  size_t end = start;
  for (; end < pairs_.size() && pairs_[end].query == pairs_[start].query; ++end) {
    if (end + kAhead < pairs_.size()) fetch_ahead(&targets_.entries[pairs_[end + kAhead].target]);
  }
  run_ = pairs_.subspan(start, end - start);
  entry_ = run_.empty() ? kNone : run_.front().query;
}

}  // namespace pgk::search

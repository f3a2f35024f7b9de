#include "search/ranking.h"

#include "runtime/parallel.h"

namespace pgk::search {

Ranking::Ranking(Context& context, const DistinctTexts& queries, std::vector<Buffer<Pair>> batches)
    : queries_(queries), ranges_(context.memory, queries.entries.size()) {
  std::vector<size_t> starts{0};
  for (const Buffer<Pair>& batch : batches) starts.push_back(starts.back() + batch.size());
  pairs_ = {context.memory, starts.back()};
  context.for_each(batches.size(), [&](size_t i) {
    std::ranges::copy(Buffer(std::move(batches[i])), pairs_.data() + starts[i]);
  });

  parallel_sort(context, pairs_, [](const Pair& a, const Pair& b) {
    return a.query != b.query ? a.query < b.query : Better()(a, b);
  });
  context.for_ranges(pairs_.size(), kGrain, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const uint32_t query = pairs_[i].query;
      if (i == 0 || pairs_[i - 1].query != query) ranges_[query].begin = i;
      if (i + 1 == pairs_.size() || pairs_[i + 1].query != query) ranges_[query].end = i + 1;
    }
  });
}

}  // namespace pgk::search

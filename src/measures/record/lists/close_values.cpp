#include "measures/record/lists/close_values.h"

#include <atomic>
#include <cmath>
#include <numeric>

#include "runtime/parallel.h"

namespace pgk::record::lists {

namespace {

using search::Pair;

// Pairs in the order of their queries. To count them takes far less than to compare them.
struct ByQuery {
  ByQuery(Context& context, Buffer<Pair> found, size_t queries)
      : starts(context.memory, queries + 1), pairs(context.memory, found.size()) {
    const auto for_each_pair = [&](const auto& use) {
      context.for_ranges(found.size(), kGrain, [&](size_t begin, size_t end) {
        std::ranges::for_each(found.subspan(begin, end - begin), use);
      });
    };
    for_each_pair([&](const Pair& pair) { ++std::atomic_ref(starts[pair.query]); });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for_each_pair([&](const Pair& pair) { pairs[--std::atomic_ref(starts[pair.query])] = pair; });
  }

  Buffer<uint32_t> starts;
  Buffer<Pair> pairs;
};

}  // namespace

CloseValues::CloseValues(Context& context, const Rules& rules, const ListedField& field,
                         const FieldLosses& losses, const Values& queries, size_t depth,
                         size_t most_pairs)
    : queries_(queries), depth_(depth) {
  Buffer<Pair> unordered;
  for (; depth_ > 1; --depth_) {
    if (auto found = field.search(context, queries, losses.least_scores[depth_ - 1], most_pairs)) {
      unordered = std::move(*found);
      break;
    }
  }
  const ByQuery by_query(context, std::move(unordered), queries.size());
  const std::span<Pair> pairs = by_query.pairs;

  // Each value has one more place, for the one that equals it.
  close_ = {context.memory, pairs.size() + queries.size()};
  reaches_ = {context.memory, queries.size() * (depth_ + 1)};
  const double best_not_found = std::nextafter(losses.least_scores[depth_ - 1], search::kRejected);
  const size_t grain = grain_for(queries.size(), 4 * close_.size_bytes());
  context.for_ranges(queries.size(), grain, [&](size_t begin, size_t end) {
    for (size_t value = begin; value < end; ++value) {
      size_t next = by_query.starts[value];
      const size_t last = by_query.starts[value + 1];
      std::ranges::sort(pairs.subspan(next, last - next), std::greater(), &Pair::score);
      Reach reach{static_cast<uint32_t>(next + value), 0, 0};
      reaches_[value * (depth_ + 1)] = reach;
      const auto add = [&](uint32_t listed, Loss loss) {
        close_[reach.close_end++] = {listed, loss};
        reach.targets += field.values.list_size(listed);
      };
      const uint32_t equal = field.values.find(queries[value]);
      if (equal != kNone) add(equal, 0);
      for (size_t level = 0; level < depth_; ++level) {
        double best_left = std::min(best_not_found, field.best_of_others(queries[value].size()));
        for (; next < last; ++next) {
          const Pair& pair = pairs[next];
          if (pair.target == equal) continue;
          if (pair.score < losses.least_scores[level]) {
            best_left = pair.score;
            break;
          }
          add(pair.target, loss_of(rules, field.rule, rules.gain(field.rule, pair.score)));
        }
        reach.loss = field.loss_up_to(rules, best_left);
        reaches_[value * (depth_ + 1) + level + 1] = reach;
      }
    }
  });
}

}  // namespace pgk::record::lists

#include "measures/record/lists/close_values.h"

#include <cmath>

#include "runtime/parallel.h"

namespace pgk::record::lists {

using search::Pair;

CloseValues::CloseValues(Context& context, const Rules& rules, const ListedField& field,
                         const FieldLosses& losses, const Values& queries, size_t depth,
                         size_t most_pairs)
    : queries_(queries), depth_(depth) {
  Buffer<Pair> pairs;
  for (; depth_ > 1; --depth_) {
    if (auto found = field.search(context, queries, losses.least_scores[depth_ - 1], most_pairs)) {
      pairs = std::move(*found);
      break;
    }
  }
  parallel_sort(context, pairs, [](const Pair& a, const Pair& b) {
    return a.query != b.query ? a.query < b.query : a.score > b.score;
  });

  // Each value has one more place, for the one that equals it.
  close_ = {context.memory, pairs.size() + queries.size()};
  reaches_ = {context.memory, queries.size() * (depth_ + 1)};
  const double best_not_found = std::nextafter(losses.least_scores[depth_ - 1], search::kRejected);
  const size_t grain = grain_for(queries.size(), 4 * close_.size_bytes());
  context.for_ranges(queries.size(), grain, [&](size_t begin, size_t end) {
    size_t next = std::ranges::lower_bound(pairs, begin, {}, &Pair::query) - pairs.begin();
    for (size_t value = begin; value < end; ++value) {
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
        for (; next < pairs.size() && pairs[next].query == value; ++next) {
          const Pair& pair = pairs[next];
          if (pair.target == equal) continue;
          if (pair.score < losses.least_scores[level]) {
            best_left = pair.score;
            break;
          }
          add(pair.target, loss_of(rules, field.rule, rules.gain(field.rule, pair.score)));
        }
        reach.loss = loss_up_to(rules, field.rule, best_left);
        reaches_[value * (depth_ + 1) + level + 1] = reach;
      }
    }
  });
}

}  // namespace pgk::record::lists

#include "search/jobs.h"
#include "search/targets.h"

namespace pgk::jaro_winkler {

void JoinJob::run(const Device& device, Sink& sink) const {
  if (comparison.left.texts.size() == 0 || comparison.right.texts.size() == 0) return;
  Search search(device, comparison);
  const DistinctTexts& targets = search.targets();
  RowWriter<Pair> writer(sink);

  for (std::span<const Entry> pending = search.left_entries(); !pending.empty();) {
    const DistinctTexts queries = search.prepare(search.next_round(pending, 0));
    pending = pending.subspan(queries.entries.size());
    const double progress = share(queries.entries.size(), search.left_entries().size());
    search.scan(queries, cutoff, 0, progress, [&](std::span<const Pair> pairs) {
      for (const Pair& pair : pairs) {
        for (uint32_t left = pair.query; left != kNone; left = queries.next_equal(left)) {
          for (uint32_t right = pair.target; right != kNone; right = targets.next_equal(right)) {
            writer.write({queries.position(left), targets.position(right), pair.score});
          }
        }
      }
    });
  }
  writer.flush();
}

}  // namespace pgk::jaro_winkler

#include "search/jobs.h"
#include "search/targets.h"

namespace pgk::jaro_winkler {

void JoinJob::run(const Device& device, Sink& sink) const {
  if (comparison.left.texts.size() == 0 || comparison.right.texts.size() == 0) return;
  Search search(device, comparison);
  const Corpus& columns = search.columns();
  RowWriter<Pair> writer(sink);

  for (std::span<const Entry> pending = search.left_entries(); !pending.empty();) {
    const Corpus rows = search.prepare(search.next_round(pending, 0));
    pending = pending.subspan(rows.entries.size());
    const double progress = share(rows.entries.size(), search.left_entries().size());
    search.scan(rows, min_score, 0, progress, [&](std::span<const Pair> pairs) {
      for (const Pair& pair : pairs) {
        for (uint32_t left = pair.left; left != kNone; left = rows.next_equal(left)) {
          for (uint32_t right = pair.right; right != kNone; right = columns.next_equal(right)) {
            writer.write({rows.position(left), columns.position(right), pair.score});
          }
        }
      }
    });
  }
  writer.flush();
}

}  // namespace pgk::jaro_winkler

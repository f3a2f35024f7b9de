// Only the job's own thread may hand pairs on, so tasks pause once a batch of them is waiting.
#pragma once

#include "search/scan.h"

namespace pgk::search {

using Pairs = std::pmr::vector<Pair>;
using Waiting = std::atomic<size_t>;

// A task has `found` and is_done(). resume(task, waiting) goes on with it until `waiting`, to which
// it adds what it finds, reaches the batch. Tasks start in their order.
template <class Task, class Resume, class Consume>
void run_in_batches(Context& context, std::vector<Task> open, size_t batch, const Resume& resume,
                    const Consume& consume) {
  while (!open.empty()) {
    Waiting waiting = 0;
    context.for_each(open.size(), [&](size_t i) {
      if (waiting < batch) resume(open[i], waiting);
    });
    for (Task& task : open) {
      Pairs found = std::exchange(task.found, Pairs(&context.memory));
      if (!found.empty()) consume(found);
    }
    std::erase_if(open, [](const Task& task) { return task.is_done(); });
  }
}

}  // namespace pgk::search

#include "binom/coefficient.h"
#include "binom/job.h"

namespace pgk::binom {

void Job::run(Context& context, Sink& sink) const {
  const Tables& table = tables();
  const size_t stride = k_stride();
  sink.produce<int64_t>(n.size(), [&](size_t first, std::span<int64_t> batch) {
    std::atomic<bool> failed = false;
    context.for_ranges(batch.size(), kGrain, [&](size_t begin, size_t end) {
      int64_t signs = 0;
      for (size_t i = begin; i < end; ++i) {
        signs |= batch[i] = coefficient(table, n[first + i], k[(first + i) * stride]);
      }
      if (signs < 0) failed = true;
    });
    if (failed) refuse(first + (std::ranges::find(batch, kNoResult) - batch.begin()));
    context.advance_to(share(first + batch.size(), n.size()));
  });
}

}  // namespace pgk::binom

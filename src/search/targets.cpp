#include "search/targets.h"

namespace pgk::search {

PreparedTargets::PreparedTargets(Context& context, const Measure& measure, Encoding encoding,
                                 const Side& side, size_t expected_queries,
                                 const Preparer& preparer)
    : Preparation(context, measure, encoding, side, expected_queries),
      TiledTargets(context, measure, prepare(context, side, target_entries(), preparer),
                   alphabet().size(), filters()) {}

void PreparedTargets::validate(const Batch& batch) const {
  const Side& queries = batch.queries;
  queries.validate();
  require(traits().can_score(batch.cutoff), "bad cutoff");
  require(batch.k == 1 || (batch.k > 1 && !batch.first_found), "bad k");
  require(queries.field_count == traits().field_count, "wrong number of fields");
  require(queries.is_blocked() == is_blocked() || queries.size() == 0 || texts().size() == 0,
          "blocks on one side only");
}

Buffer<Range> PreparedTargets::blocks_of(Context& context, const DistinctTexts& queries) const {
  const std::span<const DistinctText> targets = texts().texts;
  Buffer<Range> ranges(context.memory, queries.size());
  context.for_ranges(queries.size(), kGrain, [&](size_t begin, size_t end) {
    for (size_t query = begin; query < end; ++query) {
      const uint32_t block = queries.texts[query].block;
      if (query > begin && block == queries.texts[query - 1].block) {
        ranges[query] = ranges[query - 1];
        continue;
      }
      const auto found = std::ranges::equal_range(targets, block, {}, &DistinctText::block);
      ranges[query] = Range::of(found.begin() - targets.begin(), found.end() - targets.begin());
    }
  });
  return ranges;
}

}  // namespace pgk::search

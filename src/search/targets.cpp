#include "search/targets.h"

#include "runtime/parallel.h"
#include "search/cpu/task.h"

namespace pgk::search {
namespace {

template <class T>
Buffer<T> copy_of(Context& context, std::span<const T> values) {
  Buffer<T> copy(context.memory, values.size());
  parallel_copy(context, values, copy.data());
  return copy;
}

std::vector<Speller> spellers_of(const Measure& measure) {
  std::vector<Speller> spellers(measure.traits().field_count);
  for (size_t field = 0; field < spellers.size(); ++field) spellers[field] = measure.speller(field);
  return spellers;
}

}  // namespace

PreparedTargets::Blocks::Blocks(Context& context, const Column& given)
    : bytes(copy_of(context, given.bytes)),
      slices(copy_of(context, given.slices)),
      index(context, ByteKeys{{bytes, slices, given.width}}, given.size(),
            grain_for(given.size(), bytes.size())) {}

template <class BlockOf>
Buffer<Entry> PreparedTargets::list_entries(Context& context, const Side& side,
                                            const BlockOf& block_of) const {
  const Buffer<uint32_t> blocks(context.memory, side.blocks.size());
  context.for_ranges(blocks.size(), grain_for(blocks.size(), side.blocks.bytes.size()),
                     [&](size_t begin, size_t end) {
                       for (size_t i = begin; i < end; ++i)
                         blocks[i] = side.blocks.is_null(i) ? kNone : block_of(i);
                     });
  const auto entry = [&](size_t i) {
    return Entry{static_cast<uint32_t>(i), blocks.empty() ? 0 : blocks[i]};
  };
  const auto takes_part = [&](size_t i) {
    return entry(i).block != kNone && side.wanted.has(i) &&
           (traits_.scores_nulls || !side.texts.is_null(i));
  };
  return parallel_select(context, side.size(), kGrain, takes_part, entry);
}

PreparedTargets::PreparedTargets(Context& context, const Measure& measure, Encoding encoding,
                                 const Side& side, size_t expected_queries)
    : measure_(measure),
      traits_(measure.traits()),
      encoding_(encoding),
      spellers_(spellers_of(measure)),
      blocks_(side.is_blocked() ? std::optional<Blocks>(std::in_place, context, side.blocks)
                                : std::nullopt),
      entries_(list_entries(context, side, [&](size_t i) { return blocks_->index.firsts[i]; })),
      filtered_(!too_small_to_arrange(expected_queries, entries_.size())),
      alphabet_(context, encoding, side.texts),
      texts_(context, side, encoding, entries_, alphabet_, filtered_ || blocks_, spellers_),
      features_(context, texts_, alphabet_.size(), traits_, spellers_, filtered_),
      tiles_(cut_tiles(context, texts_)) {
  features_.summarize(context, texts_);
}

void PreparedTargets::keep_for_cpu(Context& context) { kept_for_cpu_ = cpu_matcher(context); }

std::shared_ptr<const CpuMatcher> PreparedTargets::cpu_matcher(Context& context) const {
  return kept_for_cpu_ ? kept_for_cpu_ : measure_.cpu_matcher(context, *this);
}

void PreparedTargets::validate(const Batch& batch) const {
  const Side& queries = batch.queries;
  queries.validate();
  require(traits_.can_score(batch.cutoff), "bad cutoff");
  require(batch.k == 1 || (batch.k > 1 && !batch.first_found), "bad k");
  require(queries.field_count == traits_.field_count, "wrong number of fields");
  require(queries.is_blocked() == blocks_.has_value() || queries.size() == 0 || entries_.empty(),
          "blocks on one side only");
}

Buffer<Entry> PreparedTargets::list_queries(Context& context, const Batch& batch) const {
  if (entries_.empty()) return {};
  const ByteKeys keys{batch.queries.blocks};
  return list_entries(context, batch.queries,
                      [&](size_t i) { return blocks_->index.table().find(keys.key(i)); });
}

DistinctTexts PreparedTargets::prepare_queries(Context& context, const Side& queries,
                                               std::span<const Entry> entries) const {
  DistinctTexts prepared(context, queries, encoding_, entries, alphabet_, filtered_ || blocks_,
                         spellers_);
  features_.summarize(context, prepared);
  return prepared;
}

Buffer<Range> PreparedTargets::blocks_of(Context& context, const DistinctTexts& queries) const {
  const std::span<const DistinctText> targets = texts_.texts;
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

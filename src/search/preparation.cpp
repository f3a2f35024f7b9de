#include "search/preparation.h"

#include "runtime/parallel.h"
#include "search/tuning.h"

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
  for (size_t field = 0; field < spellers.size(); ++field)
    spellers[field] = measure.spelling(field).speller;
  return spellers;
}

}  // namespace

Preparation::Blocks::Blocks(Context& context, const Column& given)
    : bytes(copy_of(context, given.bytes)),
      slices(copy_of(context, given.slices)),
      index(context, ByteKeys{{bytes, slices, given.width}}, given.size(),
            grain_for(given.size(), bytes.size())) {}

template <class BlockOf>
Buffer<Entry> Preparation::list_entries(Context& context, const Side& side,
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

Preparation::Preparation(Context& context, const Measure& measure, Encoding encoding,
                         const Side& targets, size_t expected_queries)
    : traits_(measure.traits()),
      encoding_(encoding),
      spellers_(spellers_of(measure)),
      blocks_(targets.is_blocked() ? std::optional<Blocks>(std::in_place, context, targets.blocks)
                                   : std::nullopt),
      target_entries_(
          list_entries(context, targets, [&](size_t i) { return blocks_->index.firsts[i]; })),
      filters_(!too_small_to_arrange(expected_queries, target_entries_.size())),
      alphabet_(context, encoding, targets.texts),
      features_(learn_features(context, targets)) {}

Features Preparation::learn_features(Context& context, const Side& targets) const {
  if (!filters_) return {alphabet_.size(), traits_};
  std::vector<Entry> sample;
  const size_t step = target_entries_.size() / kFeatureSample + 1;
  for (size_t i = 0; i < target_entries_.size(); i += step) sample.push_back(target_entries_[i]);
  return {context, DistinctTexts(context, targets, encoding_, sample, alphabet_, true),
          alphabet_.size(), traits_, spellers_};
}

bool Preparation::spells() const {
  return std::ranges::any_of(spellers_, [](Speller speller) { return speller != nullptr; });
}

Buffer<Entry> Preparation::list_queries(Context& context, const Side& queries) const {
  if (target_entries_.empty()) return {};
  const ByteKeys keys{queries.blocks};
  return list_entries(context, queries,
                      [&](size_t i) { return blocks_->index.table().find(keys.key(i)); });
}

DistinctTexts Preparation::prepare(Context& context, const Side& side,
                                   std::span<const Entry> entries, const Preparer& preparer) const {
  std::optional<DistinctTexts> texts = preparer ? preparer(*this, side, entries) : std::nullopt;
  if (!texts) texts.emplace(context, side, encoding_, entries, alphabet_, arranges(), spellers_);
  if (texts->summaries.empty()) features_.summarize(context, *texts);
  return std::move(*texts);
}

}  // namespace pgk::search

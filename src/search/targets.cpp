#include "search/targets.h"

#include <cfloat>
#include <numeric>

#include "runtime/first_table.h"

namespace pgk::jaro_winkler {
namespace {

// The share of a job's progress that is given to preparing.
constexpr double kPreparing = 0.02;

Rules make_rules(const Comparison& comparison, std::vector<Weight>& weights) {
  const double total = std::accumulate(comparison.weights.begin(), comparison.weights.end(), 0.0);
  const double left_by_bonus = 1 - kMaxPrefix * comparison.scoring.prefix_weight;
  for (const double value : comparison.weights) {
    const double share = value / total;
    weights.push_back({value, share, static_cast<int32_t>(share * Weight::kWhole),
                       static_cast<int32_t>(share * left_by_bonus * Weight::kWhole)});
  }
  // Products with tiny weights round by an absolute amount, and not a relative one.
  const double slack =
      weights.empty() ? 0 : static_cast<double>(weights.size()) * (1e-12 + DBL_MIN / total);
  return {comparison.scoring, weights, total, slack};
}

bool pays_to_index(std::span<const Entry> left, std::span<const Entry> right, bool with_itself) {
  return !too_small_to_index(with_itself ? right.size() : left.size(), right.size());
}

}  // namespace

size_t search_bytes(const Comparison& comparison) {
  const size_t left = comparison.size(comparison.left);
  const size_t right = comparison.size(comparison.right);
  const double pairs = static_cast<double>(std::max(left, right)) * static_cast<double>(right);
  // A batch of pairs, what tasks add before they see that it is full, and their scratch space.
  const auto batches = static_cast<size_t>(std::min<double>(pairs, 2 * kPairBatch)) * sizeof(Pair);
  return prepared_bytes(right, comparison.field_count(), comparison.right.texts.bytes.size()) +
         left * 2 * sizeof(Entry) + batches + kMiB;
}

Search::Entries::Entries(Context& context, const Comparison& comparison) {
  if (!comparison.blocked) {
    left = list_entries(context, comparison, comparison.left, {});
    right = list_entries(context, comparison, comparison.right, {});
    return;
  }
  // A block's number is its first position on the right.
  const Column& keys = comparison.right.blocks;
  const KeyIndex index(context, ByteKeys{keys}, keys.size(),
                       grain_for(keys.size(), keys.bytes.size()));
  const ByteKeys left_keys{comparison.left.blocks};
  left = list_entries(context, comparison, comparison.left,
                      [&](size_t i) { return index.table().find(left_keys.key(i)); });
  right = list_entries(context, comparison, comparison.right,
                       [&](size_t i) { return index.firsts[i]; });
}

Search::Search(const Device& device, const Comparison& comparison)
    : context_(device.context),
      comparison_(comparison),
      entries_(context_, comparison),
      indexed_(pays_to_index(entries_.left, entries_.right, comparison.left.texts.size() == 0)),
      alphabet_(context_, comparison),
      targets_(context_, comparison, comparison.right, entries_.right, alphabet_,
               indexed_ || comparison.blocked),
      features_(context_, targets_, alphabet_.size(), !comparison.weights.empty(), indexed_),
      tiles_(cut_tiles(context_, targets_)),
      done_(kPreparing) {
  features_.describe(context_, targets_);
  const Rules rules = make_rules(comparison, weights_);
  scanner_ = device.scanner({targets_, tiles_, rules, alphabet_.size(), indexed_});
  context_.advance_to(done_);
}

std::span<const Entry> Search::next_round(std::span<const Entry> entries,
                                          size_t extra_bytes) const {
  const size_t field_count = comparison_.field_count();
  const Column& texts = comparison_.left.texts;
  const size_t room = context_.memory - std::min(context_.memory, search_bytes(comparison_));
  const size_t each = prepared_bytes(1, field_count, 0) + extra_bytes;
  if (entries.size() * each + prepared_bytes(0, 0, texts.bytes.size()) <= room) return entries;

  size_t count = 0;
  for (size_t used = 0; count < entries.size(); ++count) {
    used += each;
    for (size_t field = 0; field < field_count; ++field) {
      used += prepared_bytes(0, 0, texts[entries[count].position * field_count + field].size());
    }
    if (used > room && count > 0) break;
  }
  return entries.first(count);
}

DistinctTexts Search::prepare(std::span<const Entry> entries) const {
  DistinctTexts queries(context_, comparison_, comparison_.left, entries, alphabet_,
                        indexed_ || comparison_.blocked);
  features_.describe(context_, queries);
  return queries;
}

void Search::scan(const DistinctTexts& queries, double cutoff, uint32_t keep, double progress,
                  const Consume& consume) {
  const std::span<const DistinctText> targets = targets_.records;
  const Buffer<Range> ranges(queries.size());
  context_.for_ranges(queries.size(), kGrain, [&](size_t begin, size_t end) {
    Range block{};
    for (uint32_t query = begin; query < end; ++query) {
      if (query == begin || queries.records[query].block != queries.records[query - 1].block) {
        const auto found = std::ranges::equal_range(targets, queries.records[query].block, {},
                                                    &DistinctText::block);
        block = Range::of(found.begin() - targets.begin(), found.end() - targets.begin());
      }
      ranges[query] = {&queries == &targets_ ? query : block.begin, block.end};
    }
  });
  const auto advance = [&](double share) {
    context_.advance_to(done_ += share * progress * (1 - kPreparing));
  };
  scanner_->scan({queries, ranges, {0, kNone}, cutoff, keep, consume, advance});
}

void Search::scan_itself(double cutoff, const Consume& consume) {
  scan(targets_, cutoff, 0, 1, consume);
}

}  // namespace pgk::jaro_winkler

#include "measures/record/lists/field.h"

#include "runtime/parallel.h"

namespace pgk::record::lists {
namespace {

using search::Pair;
using search::TooManyPairs;

Buffer<uint32_t> every(Context& context, size_t step, size_t count) {
  return parallel_map(context, ceil_div(count, step),
                      [&](size_t i) { return static_cast<uint32_t>(i * step); });
}

}  // namespace

ListedField::ListedField(Context& context, const search::TiledTargets& targets, const Rules& rules,
                         size_t number)
    : number(number),
      rule(rules.fields[number]),
      values(context, targets.texts(), number),
      records_(targets),
      measure_(measures::with_measure(rule.formula, [](auto own) { return FieldMeasure(own); })) {}

const search::Measure& ListedField::measure() const {
  return std::visit([](const auto& own) -> const search::Measure& { return own; }, measure_);
}

double ListedField::best_of_others(size_t size) const {
  const int own = static_cast<int>(size);
  return std::visit(
      [&](const auto& measure) { return measure.bound(own, own + 1, own, measure.kLongestPrefix); },
      measure_);
}

Loss ListedField::loss_up_to(const Rules& rules, double score) const {
  const double gain = rules.gain(rule, score);
  const bool has_nulls = values.starts.back() < values.targets.size();
  return loss_of(rules, rule, has_nulls ? std::max(gain, rule.if_null) : gain);
}

size_t ListedField::bytes_to_search() const {
  const size_t step = values.size() / search::kFeatureSample + 1;
  size_t symbols = 0;
  for (size_t value = 0; value < values.size(); value += step)
    symbols += values[value].size() * step;
  return prepared_bytes(values.size(), 1, symbols);
}

void ListedField::make_searchable(Context& context, Device& device, uint32_t first_target) {
  constexpr double kWorthNarrowing = 0.8;
  const size_t count = values.targets.size();
  // Queries that have gone back once may do so in every scan.
  may_narrow_ = may_narrow_ && first_target >= first_target_;
  const bool narrows =
      may_narrow_ && share(count - first_target, count - first_target_) < kWorthNarrowing;
  if (is_searchable() && !narrows && first_target >= first_target_) return;
  first_target_ = narrows ? first_target : 0;
  scanner_.reset();
  tiled_.reset();

  const size_t step = values.size() / search::kFeatureSample + 1;
  const Speller speller = measure().spelling(0).speller;
  features_.emplace(context, values.texts(context, every(context, step, values.size())),
                    records_.alphabet_size(), measure().traits(), std::span(&speller, 1));
  // The first stays in any case, so that there is something to search.
  DistinctTexts texts = values.texts(
      context, parallel_select(
                   context, values.size(), kGrain,
                   [&](size_t value) {
                     return value == 0 ||
                            values.targets[values.starts[value + 1] - 1] >= first_target_;
                   },
                   [](size_t value) { return static_cast<uint32_t>(value); }));
  features_->summarize(context, texts);
  tiled_.emplace(context, measure(), std::move(texts), records_.alphabet_size(), true);
  scanner_ = device.scanner(measure_, *tiled_);
}

std::optional<Buffer<Pair>> ListedField::search(Context& context, const Values& queries,
                                                double cutoff, size_t most) const {
  if (!features_ || !tiled_) return std::nullopt;
  DistinctTexts texts = queries.texts(
      context, parallel_select(
                   context, queries.size(), kGrain,
                   [&](size_t value) { return best_of_others(queries[value].size()) >= cutoff; },
                   [](size_t value) { return static_cast<uint32_t>(value); }));
  if (texts.size() == 0) return Buffer<Pair>();
  features_->summarize(context, texts);
  const auto for_each_text = [&](auto value) {
    return parallel_map(context, texts.size(), [&](size_t /*text*/) { return value; });
  };
  const Buffer<Range> ranges = for_each_text(Range::of(0, tiled_->texts().size()));
  const Buffer<double> cutoffs = for_each_text(cutoff);

  std::vector<Buffer<Pair>> batches;
  size_t count = 0;
  try {
    scanner_->scan({.queries = texts,
                    .ranges = ranges,
                    .part = Range::of(0, texts.size()),
                    .cutoffs = cutoffs,
                    .spare_pairs = std::min(most / 4 + 1, 2 * search::kPairBatch),
                    .consume =
                        [&](std::span<const Pair> pairs) {
                          count += pairs.size();
                          if (count > most) throw TooManyPairs();
                          parallel_copy(context, pairs,
                                        batches.emplace_back(context.memory, pairs.size()).data());
                        },
                    .advance = [](double /*share*/) {}});
  } catch (const TooManyPairs&) {
    return std::nullopt;
  }
  return concatenate<Pair>(context, std::move(batches));
}

}  // namespace pgk::record::lists

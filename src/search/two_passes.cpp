#include "search/two_passes.h"

#include "runtime/parallel.h"

namespace pgk::search {
namespace {

constexpr Range kCommonStart{1, kAnyPrefix.end};
constexpr Range kNoCommonStart{0, 1};

// The first pass is the smaller part of the work, and the second the slower for each pair.
constexpr double kFirstPassShare = 0.5;

// A place in Gray's order of the first word's bits, the most telling first: neighbours then differ
// in only one of those.
uint32_t place_by_features(uint32_t word) {
  constexpr int kBits = 24;
  uint32_t place = 0;
  for (int bit = 0; bit < kBits; ++bit) place = place << 1 | ((place ^ word >> bit) & 1);
  return place;
}

// The numbers of some texts, by block, length, level(text) and features.
template <class Level>
Buffer<uint32_t> order_by_features(Context& context, const DistinctTexts& texts, Range part,
                                   const Level& level) {
  // They sort as texts do, so their heads stand for the rest of the key.
  Buffer<DistinctText> keys(context.memory, part.size());
  context.for_ranges(keys.size(), kGrain, [&](size_t begin, size_t end) {
    for (uint32_t text = part.begin + begin; text < part.begin + end; ++text) {
      const uint32_t word = texts.view().summaries<Signature>()[text].words[0];
      keys[text - part.begin] = {texts.texts[text].block, texts.texts[text].length, 0,
                                 level(text) << 24 | place_by_features(word), text};
    }
  });
  parallel_sort(context, keys, InTextOrder());
  return parallel_select(
      context, keys.size(), kGrain, [](size_t) { return true; },
      [&](size_t i) { return keys[i].entry; });
}

// With the keys that sort them, and what a scan adds.
size_t bytes_to_reorder(const DistinctTexts& texts, Range part) {
  constexpr size_t kBytesEach = 160;
  return part.size() * kBytesEach +
         (texts.fields[part.end].offset - texts.fields[part.begin].offset) * sizeof(Symbol);
}

// Both orders have the same blocks in the same places.
bool is_whole_blocks(std::span<const DistinctText> targets, Range range) {
  const auto is_border = [&](uint32_t at) {
    return at == 0 || at == targets.size() || targets[at - 1].block != targets[at].block;
  };
  return range.empty() || (is_border(range.begin) && is_border(range.end));
}

// Whether features are learnt, and few pairs start alike.
bool suits_two_passes(const TiledTargets& targets) {
  if (!targets.is_filtered() || targets.traits().summarize != nullptr ||
      targets.measure().speller(0) != nullptr)
    return false;
  const std::span<const DistinctText> texts = targets.texts().texts;
  const size_t step = texts.size() / kFeatureSample + 1;
  std::array<size_t, kByteValues> counts{};
  for (size_t i = 0; i < texts.size(); i += step) ++counts[texts[i].head >> 24];
  const size_t sampled = ceil_div(texts.size(), step);
  return 4 * std::inner_product(counts.begin(), counts.end(), counts.begin(), size_t{0}) <
         sampled * sampled;
}

class TwoPassScanner : public Scanner {
 public:
  TwoPassScanner(Context& context, const TiledTargets& targets, SecondPass second)
      : context_(context),
        targets_(targets),
        device_(std::move(second)),
        first_(device_.make_scanner(targets)) {}

  void scan(const Scan& scan) override {
    if (!is_worth_it(scan) || !has_room_for(scan)) return first_->scan(scan);
    Scan near = scan;
    near.prefixes = kCommonStart;
    near.advance = [&](double step) { scan.advance(step * kFirstPassShare); };
    first_->scan(near);
    scan_by_features(scan);
  }

  uint64_t pairs_scored() const override {
    return first_->pairs_scored() + (second_ ? second_->pairs_scored() : 0);
  }
  Preparer preparer() const override { return first_->preparer(); }

 private:
  bool is_worth_it(const Scan& scan) const {
    const size_t per_text = device_.pairs_per_text;
    const std::span<const DistinctText> targets = targets_.texts().texts;
    if (targets.size() < per_text || scan.prefixes.size() < kAnyPrefix.size()) return false;
    size_t pairs = 0;
    for (const Range range : scan.ranges.subspan(scan.part.begin, scan.part.size())) {
      if (!is_whole_blocks(targets, range)) return false;
      pairs += range.size();
    }
    // The targets are sorted once, for the scans to come too.
    const size_t queries = scan.part.size();
    const size_t texts = queries + (second_ ? 0 : targets.size() * queries / scan.queries.size());
    return pairs >= per_text * texts && (second_ || suits_two_passes(targets_));
  }

  bool has_room_for(const Scan& scan) const {
    const Range all_targets = Range::of(0, targets_.texts().size());
    const size_t bytes = bytes_to_reorder(scan.queries, scan.part) + scan.pair_bytes() +
                         (second_ ? 0 : bytes_to_reorder(targets_.texts(), all_targets));
    return (second_ || device_.has_room()) && context_.memory.room(bytes) >= bytes;
  }

  void scan_by_features(const Scan& scan) {
    if (!second_) {
      const DistinctTexts& texts = targets_.texts();
      const Buffer<uint32_t> order = order_by_features(context_, texts, Range::of(0, texts.size()),
                                                       [](uint32_t) { return 0U; });
      reordered_.emplace(context_, targets_.measure(), DistinctTexts(context_, texts, order),
                         targets_.alphabet_size(), true);
      second_ = device_.make_scanner(*reordered_);
    }

    // A task skips only the tiles that its lowest cutoff rules out, so like cutoffs go together.
    constexpr double kLevels = 4;
    const double highest = targets_.traits().highest_score;
    const double widest =
        highest - std::ranges::min(scan.cutoffs.subspan(scan.part.begin, scan.part.size()));
    const Buffer<uint32_t> order =
        order_by_features(context_, scan.queries, scan.part, [&](uint32_t query) {
          const double gap = highest - scan.cutoffs[query];
          return gap > 0 ? static_cast<uint32_t>(std::ceil(kLevels * gap / widest)) : 0U;
        });
    const auto in_order = [&](const auto& values) {
      return parallel_select(
          context_, order.size(), kGrain, [](size_t) { return true; },
          [&](size_t i) { return values[order[i]]; });
    };
    const DistinctTexts queries(context_, scan.queries, order);
    const Buffer<Range> ranges = in_order(scan.ranges);
    const Buffer<double> cutoffs = in_order(scan.cutoffs);
    second_->scan({.queries = queries,
                   .ranges = ranges,
                   .part = Range::of(0, order.size()),
                   .lengths = scan.lengths,
                   .prefixes = kNoCommonStart,
                   .cutoffs = cutoffs,
                   .keep = scan.keep,
                   .first_found = scan.first_found,
                   .spare_pairs = scan.spare_pairs,
                   .consume = scan.consume,
                   .advance = [&](double step) { scan.advance(step * (1 - kFirstPassShare)); }});
  }

  Context& context_;
  const TiledTargets& targets_;
  const SecondPass device_;
  const std::unique_ptr<Scanner> first_;
  std::optional<TiledTargets> reordered_;
  std::unique_ptr<Scanner> second_;
};

}  // namespace

std::unique_ptr<Scanner> in_two_passes(Context& context, const TiledTargets& targets,
                                       SecondPass second) {
  return std::make_unique<TwoPassScanner>(context, targets, std::move(second));
}

}  // namespace pgk::search

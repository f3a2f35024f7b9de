#include "search/two_passes.h"

#include "runtime/parallel.h"
#include "search/chosen_queries.h"

namespace pgk::search {
namespace {

constexpr Range kCommonStart{1, kAnyPrefix.end};
constexpr Range kNoCommonStart{0, 1};

// The first pass is the smaller part of the work, and the second the slower for each pair.
constexpr double kFirstPassShare = 0.5;

// A place in Gray's order of the first word's bits, the most telling first: neighbours then differ
// in only one of those.
constexpr int kPlaceBits = 24;
uint32_t place_by_features(const DistinctTexts& texts, uint32_t text) {
  const uint32_t word = texts.view().summaries<Signature>()[text].words[0];
  uint32_t place = 0;
  for (int bit = 0; bit < kPlaceBits; ++bit) place = place << 1 | ((place ^ word >> bit) & 1);
  return place;
}

// The numbers of some texts, by block, length and key(text).
template <class Key>
Buffer<uint32_t> order_by(Context& context, const DistinctTexts& texts, Range part,
                          const Key& key) {
  // They sort as texts do, with the key for a head.
  Buffer<DistinctText> keys(context.memory, part.size());
  context.for_ranges(keys.size(), kGrain, [&](size_t begin, size_t end) {
    for (uint32_t text = part.begin + begin; text < part.begin + end; ++text)
      keys[text - part.begin] = {texts.texts[text].block, texts.texts[text].length, 0, key(text),
                                 text};
  });
  parallel_sort(context, keys, InTextOrder());
  return parallel_map(context, keys.size(), [&](size_t i) { return keys[i].entry; });
}

// With the keys that sort them, and what a scanner adds.
size_t bytes_to_reorder(const DistinctTexts& texts, Range part) {
  constexpr size_t kBytesEach = 120;
  const size_t symbols = texts.fields[part.end * texts.field_count].offset -
                         texts.fields[part.begin * texts.field_count].offset;
  return part.size() * (kBytesEach + texts.field_count * (sizeof(Field) + texts.summary_size)) +
         symbols * sizeof(Symbol);
}

// Both orders have the same blocks in the same places.
bool is_whole_blocks(std::span<const DistinctText> targets, Range range) {
  const auto is_border = [&](uint32_t at) {
    return at == 0 || at == targets.size() || targets[at - 1].block != targets[at].block;
  };
  return range.empty() || (is_border(range.begin) && is_border(range.end));
}

bool few_pairs_start_alike(const TiledTargets& targets) {
  const std::span<const DistinctText> texts = targets.texts().texts;
  const size_t step = texts.size() / kFeatureSample + 1;
  std::array<size_t, kByteValues> counts{};
  for (size_t i = 0; i < texts.size(); i += step) ++counts[texts[i].head >> 24];
  const size_t sampled = ceil_div(texts.size(), step);
  return 4 * std::inner_product(counts.begin(), counts.end(), counts.begin(), size_t{0}) <
         sampled * sampled;
}

// Hashed features are all rare, and a record's are in many fields.
bool has_telling_features(const TiledTargets& targets) {
  return targets.traits().summarize == nullptr && targets.measure().spelling(0).speller == nullptr;
}

bool pays(const TiledTargets& targets, size_t pairs, size_t texts_to_sort, size_t pairs_per_text) {
  return targets.is_filtered() && pairs / std::max<size_t>(texts_to_sort, 1) >= pairs_per_text &&
         few_pairs_start_alike(targets);
}

bool is_second_order_due(const TiledTargets& targets, size_t queries, size_t pairs_per_text) {
  const std::span<const DistinctText> texts = targets.texts().texts;
  const bool is_one_block = !texts.empty() && texts.front().block == texts.back().block;
  return is_one_block && has_telling_features(targets) &&
         pays(targets, queries * texts.size(), queries + texts.size(), pairs_per_text);
}

// Null if memory is short of that and `other_bytes`.
std::unique_ptr<TiledTargets> second_order_of(Context& context, const TiledTargets& targets,
                                              size_t other_bytes) {
  const DistinctTexts& texts = targets.texts();
  const Range all = Range::of(0, texts.size());
  const size_t bytes = bytes_to_reorder(texts, all) + other_bytes;
  if (!context.memory.has_room(bytes)) return nullptr;
  const Buffer<uint32_t> order =
      order_by(context, texts, all, [&](uint32_t text) { return place_by_features(texts, text); });
  return std::make_unique<TiledTargets>(context, targets.measure(),
                                        DistinctTexts(context, texts, order),
                                        targets.alphabet_size(), true);
}

class TwoPassScanner : public Scanner {
 public:
  TwoPassScanner(Context& context, const TiledTargets& targets, SecondPass second)
      : context_(context),
        targets_(targets),
        device_(std::move(second)),
        has_telling_features_(has_telling_features(targets)),
        first_(device_.make_scanner(targets)) {}

  void warm_up(size_t queries) override {
    first_->warm_up(queries);
    if (is_second_order_due(targets_, queries, device_.pairs_per_text) && reorder_targets(0))
      second_->warm_up(queries);
  }

  void scan(const Scan& scan) override {
    if (!begin_two_passes(scan)) return first_->scan(scan);
    Scan near = scan;
    near.prefixes = kCommonStart;
    near.advance = [&](double step) { scan.advance(step * kFirstPassShare); };
    first_->scan(near);
    scan_the_rest(scan);
  }

  uint64_t pairs_scored() const override {
    return first_->pairs_scored() + (second_ ? second_->pairs_scored() : 0);
  }
  Preparer preparer() const override { return first_->preparer(); }

 private:
  bool begin_two_passes(const Scan& scan) {
    const std::span<const DistinctText> targets = targets_.texts().texts;
    // The GPU hands the CPU long queries in the midst of its own passes.
    if (scan.prefixes.size() < kAnyPrefix.size()) return false;
    const bool raises_cutoffs = scan.keep > 0 && device_.skips_by_task;
    if (targets.size() < device_.pairs_per_text || !(has_telling_features_ || raises_cutoffs))
      return false;
    size_t pairs = 0;
    for (const Range range : scan.ranges.subspan(scan.part.begin, scan.part.size())) {
      if (!is_whole_blocks(targets, range)) return false;
      pairs += range.size();
    }
    // The targets are sorted once, for the other queries too.
    const bool reorders = has_telling_features_ && !second_;
    const size_t queries = scan.part.size();
    const size_t bytes = bytes_to_reorder(scan.queries, scan.part) + scan.pair_bytes();
    const bool sorts = reorders && !targets_.kept_second_order;
    return pays(targets_, pairs,
                queries + (sorts ? targets.size() * queries / scan.queries.size() : 0),
                device_.pairs_per_text) &&
           (reorders ? reorder_targets(bytes) : context_.memory.has_room(bytes));
  }

  // Unless memory is short of that and `other_bytes`.
  bool reorder_targets(size_t other_bytes) {
    const TiledTargets* other = targets_.kept_second_order.get();
    if (other == nullptr && device_.has_room())
      other = (reordered_ = second_order_of(context_, targets_, other_bytes)).get();
    if (other != nullptr) second_ = device_.make_scanner(*other);
    return other != nullptr;
  }

  void scan_the_rest(const Scan& scan) {
    // A task skips only what its lowest cutoff rules out, so like cutoffs go together.
    constexpr double kLevels = 4;
    const double highest = targets_.traits().highest_score;
    const double widest =
        highest - std::ranges::min(scan.cutoffs.subspan(scan.part.begin, scan.part.size()));
    const Buffer<uint32_t> order = order_by(context_, scan.queries, scan.part, [&](uint32_t query) {
      const double gap = highest - scan.cutoffs[query];
      const auto level = gap > 0 ? static_cast<uint32_t>(std::ceil(kLevels * gap / widest)) : 0U;
      return level << kPlaceBits | (second_ ? place_by_features(scan.queries, query)
                                            : scan.queries.texts[query].head >> (32 - kPlaceBits));
    });
    const ChosenQueries reordered(context_, scan, order);
    Scan rest = reordered.scan(1 - kFirstPassShare);
    rest.prefixes = kNoCommonStart;
    (second_ ? second_ : first_)->scan(rest);
    reordered.hand_back_cutoffs();
  }

  Context& context_;
  const TiledTargets& targets_;
  const SecondPass device_;
  const bool has_telling_features_;
  const std::unique_ptr<Scanner> first_;
  std::unique_ptr<TiledTargets> reordered_;
  std::unique_ptr<Scanner> second_;
};

}  // namespace

void keep_second_order(Context& context, TiledTargets& targets, size_t queries,
                       size_t pairs_per_text) {
  if (is_second_order_due(targets, queries, pairs_per_text))
    targets.kept_second_order = second_order_of(context, targets, 0);
}

std::unique_ptr<Scanner> in_two_passes(Context& context, const TiledTargets& targets,
                                       SecondPass second) {
  return std::make_unique<TwoPassScanner>(context, targets, std::move(second));
}

}  // namespace pgk::search

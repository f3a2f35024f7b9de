#include "search/clusters.h"

#include "runtime/parallel.h"
#include "search/components.h"

namespace pgk::search {
namespace {

// How many following texts the early rounds take. The last takes all.
constexpr std::array<uint32_t, 2> kNeighbours{32, 2048};
// In the first, so many texts are compared with all, which links what does not sort together.
constexpr uint32_t kScouts = 64;
// A smaller component is not worth the looser bounds of a tile that it shares with others.
constexpr uint32_t kLargeComponent = kTileTargets;
// Sorting a text again costs about as much as so many pairs.
constexpr size_t kPairsPerSort = 64;

class Linker {
 public:
  Linker(Context& context, const PreparedTargets& targets, const MakeScanner& make_scanner,
         size_t count, double cutoff)
      : components(context.memory, count),
        context_(context),
        prepared_(targets),
        make_scanner_(make_scanner),
        count_(count),
        cutoff_(cutoff),
        matched_(context.memory, targets.texts().entries.size()),
        blocks_(targets.blocks_of(context, targets.texts())),
        starts_(context.memory, blocks_.size()) {
    // A text is compared with itself too.
    std::iota(starts_.begin(), starts_.end(), 0);
  }

  void link() {
    for (const uint32_t neighbours : kNeighbours) {
      if (16 * size_t{neighbours} > blocks_.size()) break;
      scan(neighbours);
      regroup();
    }
    scan(kNone);
    link_equal_entries();
  }

  const Components components;

 private:
  const TiledTargets& targets() const { return regrouped_ ? *regrouped_ : prepared_; }
  uint32_t root_of(const DistinctText& text) const {
    return components.root(prepared_.texts().position(text.entry));
  }

  void scan(uint32_t neighbours) {
    const DistinctTexts& texts = targets().texts();
    const size_t scout_step = texts.size() / kScouts + 1;
    const bool has_scouts = neighbours == kNeighbours.front();
    const Buffer<Range> ranges(context_.memory, texts.size());
    const Buffer<double> cutoffs(context_.memory, texts.size());
    context_.for_ranges(texts.size(), kGrain, [&](size_t begin, size_t end) {
      for (size_t text = begin; text < end; ++text) {
        const size_t start = starts_[text];
        const size_t last = std::min<size_t>(start + neighbours, blocks_[text].end);
        ranges[text] = has_scouts && text % scout_step == 0 ? blocks_[text]
                                                            : Range::of(start + compared_, last);
        cutoffs[text] = cutoff_;
      }
    });

    if (!scanner_) scanner_ = make_scanner_(targets());
    const size_t spare_bytes = useful_spare_pairs(texts.size(), texts.size()) * kBytesPerSparePair;
    // On average, half of the texts follow a text.
    const double part = (1 - progress_) * std::min(share(neighbours, texts.size() / 2), 1.0);
    scanner_->scan(
        {.queries = texts,
         .ranges = ranges,
         .part = Range::of(0, texts.size()),
         .cutoffs = cutoffs,
         .spare_pairs = context_.memory.room(spare_bytes) / kBytesPerSparePair,
         .consume = [&](std::span<const Pair> pairs) { merge(pairs); },
         .advance = [&](double step) { context_.advance_to(progress_ += step * part); }});
    compared_ = neighbours;
  }

  void merge(std::span<const Pair> pairs) const {
    const DistinctTexts& texts = prepared_.texts();
    context_.for_ranges(pairs.size(), kGrain / 4, [&](size_t begin, size_t end) {
      for (const Pair& pair : pairs.subspan(begin, end - begin)) {
        components.merge(texts.position(pair.query), texts.position(pair.target));
        for (const uint32_t entry : {pair.query, pair.target}) {
          if (Relaxed(matched_[entry]).load() == 0) Relaxed(matched_[entry]).store(1);
        }
      }
    });
  }

  // Within each block: the large components one after another, and then all other texts.
  void regroup() {
    const DistinctTexts& texts = prepared_.texts();
    const Buffer<uint32_t> sizes(context_.memory, count_);
    size_t spared = 0;
    context_.for_ranges_in_order(texts.size(), kGrain, [&](size_t begin, size_t end) {
      for (size_t text = begin; text < end; ++text) {
        const uint32_t size = ++sizes[root_of(texts.texts[text])];
        if (size > kLargeComponent) spared += size;
      }
    });
    if (spared < 2 * spared_ + kPairsPerSort * texts.size()) return;
    spared_ = spared;
    compared_ = 0;

    scanner_.reset();
    regrouped_.reset();
    Buffer<Member> members = parallel_map(context_, texts.size(), [&](size_t text) {
      const uint32_t root = root_of(texts.texts[text]);
      return Member{texts.texts[text].block, sizes[root] > kLargeComponent ? root : kNone,
                    static_cast<uint32_t>(text)};
    });
    parallel_sort(context_, members, std::less());
    const Buffer<uint32_t> order(context_.memory, members.size());
    for (size_t i = members.size(); i-- > 0;) {
      order[i] = members[i].text;
      const bool run_goes_on = i + 1 < members.size() && members[i + 1].root == members[i].root;
      starts_[i] = members[i].root == kNone ? i : run_goes_on ? starts_[i + 1] : i + 1;
    }
    regrouped_.emplace(context_, prepared_.measure(), DistinctTexts(context_, texts, order),
                       prepared_.alphabet_size(), prepared_.is_filtered());
  }

  // They belong together only if they match something, if only each other: with a NULL field they
  // may not.
  void link_equal_entries() const {
    const DistinctTexts& texts = prepared_.texts();
    context_.for_ranges(texts.entries.size(), kGrain, [&](size_t begin, size_t end) {
      for (size_t entry = begin; entry < end; ++entry) {
        const uint32_t first = texts.first_equal(entry);
        if (matched_[first] != 0) components.merge(texts.position(entry), texts.position(first));
      }
    });
  }

  struct Member {
    uint32_t block;
    uint32_t root;  // kNone unless its component is large
    uint32_t text;

    auto operator<=>(const Member&) const = default;
  };

  Context& context_;
  const PreparedTargets& prepared_;
  const MakeScanner& make_scanner_;
  const size_t count_;
  const double cutoff_;
  const Buffer<uint8_t> matched_;  // for each entry
  // For each text in the present order: its block, and the first text that it is compared with.
  const Buffer<Range> blocks_;
  const Buffer<uint32_t> starts_;
  uint32_t compared_ = 0;  // of those that follow each, in this order
  std::atomic<double> progress_ = 0;
  size_t spared_ = 0;  // pairs within the large components
  std::optional<TiledTargets> regrouped_;
  std::unique_ptr<Scanner> scanner_;
};

}  // namespace

void write_clusters(Context& context, const PreparedTargets& targets,
                    const MakeScanner& make_scanner, size_t count, double cutoff, Sink& sink) {
  Linker linker(context, targets, make_scanner, count, cutoff);
  linker.link();
  const Components& components = linker.components;
  const Buffer<uint32_t> sizes(context.memory, count);
  context.for_ranges_in_order(count, kGrain, [&](size_t begin, size_t end) {
    for (size_t position = begin; position < end; ++position) ++sizes[components.root(position)];
  });
  sink.produce<Membership>(count, [&](size_t first, std::span<Membership> batch) {
    for (size_t i = 0; i < batch.size(); ++i) {
      const uint32_t root = components.root(first + i);
      batch[i] = {root, sizes[root]};
    }
  });
}

}  // namespace pgk::search

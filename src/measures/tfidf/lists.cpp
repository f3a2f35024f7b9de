#include "measures/tfidf/lists.h"

#include <mutex>
#include <tuple>

#include "measures/tfidf/bound.h"
#include "runtime/fetch_ahead.h"
#include "runtime/pacer.h"
#include "runtime/parallel.h"

namespace pgk::tfidf {
namespace {

size_t grain_of(const DistinctTexts& texts) {
  return grain_for(texts.size(), texts.symbols.size());
}

}  // namespace

Lists::Lists(Context& context, const Weights& weights, const DistinctTexts& texts, bool inverts)
    : weights_(weights), texts_(texts), rank_of_(&context.memory) {
  rank_trigrams(context);
  read_targets(context);
  if (!inverts) return;
  sort_targets(context);
  order_by_entry(context);
  invert(context);
}

// A letter has a rank, a place in a list, and as much in bitmaps. What is held for each target is
// within prepared_bytes().
size_t Lists::bytes(const Weights& weights, const Side& targets) {
  constexpr size_t kBytesPerRank = 64;
  constexpr size_t kUnseenRanks = 40 * 40 * 40;
  const size_t letters = targets.texts.bytes.size();
  return weights.slots.size_bytes() + 3 * letters * sizeof(uint32_t) +
         std::min(letters, weights.slots.size() / 2 + kUnseenRanks) * kBytesPerRank;
}

// The map holds counts first, and then ranks.
void Lists::rank_trigrams(Context& context) {
  std::mutex mutex;
  context.for_ranges(texts_.size(), grain_of(texts_), [&](size_t begin, size_t end) {
    Numbers counts(&context.memory);
    const auto hand_on = [&] {
      context.check();
      const std::lock_guard lock(mutex);
      for (const auto& [trigram, count] : counts) rank_of_[trigram] += count;
      counts.clear();
    };
    for (size_t text = begin; text < end; ++text) {
      for_trigrams(texts_.view()[text], [&](Trigram trigram) { ++counts[trigram]; });
      if (counts.size() > kGrain / 2) hand_on();
    }
    hand_on();
  });

  struct Ranked {
    float count_per_mass;
    uint32_t mass;
    Trigram trigram;
  };
  Buffer<Ranked> ranked(context.memory, rank_of_.size());
  auto next = rank_of_.begin();
  context.for_ranges_in_order(ranked.size(), kGrain, [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i, ++next) {
      const uint32_t mass = weights_.mass_of(next->first);
      ranked[i] = {static_cast<float>(next->second) / static_cast<float>(mass), mass, next->first};
    }
  });
  parallel_sort(context, ranked, [](const Ranked& a, const Ranked& b) {
    return std::tie(a.count_per_mass, a.trigram) < std::tie(b.count_per_mass, b.trigram);
  });
  masses = parallel_map(context, ranked.size(), [&](size_t rank) {
    rank_of_.find(ranked[rank].trigram)->second = rank;
    return ranked[rank].mass;
  });
}

void Lists::read_targets(Context& context) {
  targets = {context.memory, texts_.size()};
  ranks = {context.memory, texts_.symbols.size()};
  context.for_ranges(texts_.size(), grain_of(texts_), [&](size_t begin, size_t end) {
    RankSet seen(context.memory, masses.size());
    Pacer pacer([&] { context.check(); });
    for (uint32_t text = begin; text < end; ++text) {
      const uint32_t first = texts_.fields[text].offset;
      uint32_t last = first;
      Mass mass = 0;
      for_trigrams(texts_.view()[text], [&](Trigram trigram) {
        const uint32_t rank = rank_of_.find(trigram)->second;
        if (seen.has(rank)) return;
        seen.add(rank);
        ranks[last++] = rank;
        mass += masses[rank];
      });
      seen.clear(ranks.subspan(first, last - first));
      targets[text] = {mass, {first, last}, text, texts_.texts[text].entry};
      pacer.spend(texts_.fields[text].length);
    }
  });
}

// Blocks stay where they are.
void Lists::sort_targets(Context& context) {
  struct Key {
    uint64_t block_and_norm;
    uint32_t text;
  };
  Buffer<Key> keys = parallel_map(context, targets.size(), [&](uint32_t text) {
    const auto norm = std::bit_cast<uint32_t>(norm_of(targets[text].mass));
    return Key{uint64_t{texts_.texts[text].block} << 32 | norm, text};
  });
  parallel_sort(context, keys,
                [](const Key& a, const Key& b) { return a.block_and_norm < b.block_and_norm; });
  targets = parallel_map(context, keys.size(), [&](size_t i) { return targets[keys[i].text]; });
  norms = parallel_map(context, keys.size(), [&](size_t i) { return norm_of(targets[i].mass); });
}

void Lists::order_by_entry(Context& context) {
  const Buffer<uint32_t> place_of(context.memory, texts_.entries.size());
  context.for_ranges(targets.size(), kGrain, [&](size_t begin, size_t end) {
    for (size_t place = begin; place < end; ++place) place_of[targets[place].entry] = place;
  });
  by_entry = parallel_select(
      context, place_of.size(), kGrain,
      [&](size_t entry) { return texts_.first_equal(entry) == entry; },
      [&](size_t entry) { return place_of[entry]; });
  if (targets.empty() || texts_.texts.front().block == texts_.texts.back().block) return;
  parallel_sort(context, by_entry, [&](uint32_t a, uint32_t b) {
    return std::tie(texts_.texts[a].block, targets[a].entry) <
           std::tie(texts_.texts[b].block, targets[b].entry);
  });
}

// A counting sort, in which each share of the targets has its own counts.
void Lists::invert(Context& context) {
  const size_t count = masses.size();
  // As many as keep the counts small beside the lists.
  const size_t shares = std::clamp<size_t>(ranks.size() / (16 * count + 1), 1, context.threads());
  const size_t share_size = ceil_div(targets.size() + 1, shares);
  const Buffer<uint32_t> cursors(context.memory, shares * count);
  const auto for_each_rank = [&](const auto& use) {
    context.for_ranges(targets.size(), share_size, [&](size_t begin, size_t end) {
      constexpr size_t kAhead = 8;
      uint32_t* const own = cursors.data() + begin / share_size * count;
      Pacer pacer([&] { context.check(); });
      for (uint32_t place = begin; place < end; ++place) {
        if (place + kAhead < end)
          fetch_ahead(ranks.data() + targets[place + kAhead].trigrams.begin);
        const Range trigrams = targets[place].trigrams;
        for (uint32_t i = trigrams.begin; i < trigrams.end; ++i) use(own[ranks[i]], place);
        pacer.spend(trigrams.size() + 1);
      }
    });
  };

  for_each_rank([](uint32_t& cursor, uint32_t /*place*/) { ++cursor; });
  starts = {context.memory, count + 1};
  context.for_ranges_in_order(count, kGrain, [&](size_t begin, size_t end) {
    for (size_t rank = begin; rank < end; ++rank) {
      uint32_t total = starts[rank];
      for (size_t share = 0; share < shares; ++share)
        total += std::exchange(cursors[share * count + rank], total);
      starts[rank + 1] = total;
    }
  });
  places = {context.memory, starts.back()};
  for_each_rank([&](uint32_t& cursor, uint32_t place) { places[cursor++] = place; });
}

Query Lists::read_query(Symbols text, uint32_t* ranks, std::vector<Trigram>& strangers) const {
  strangers.clear();
  uint32_t* end = ranks;
  for_trigrams(text, [&](Trigram trigram) {
    const auto found = rank_of_.find(trigram);
    if (found == rank_of_.end()) return strangers.push_back(trigram);
    *end++ = found->second;
  });
  boost::sort::pdqsort_branchless(ranks, end);
  end = std::unique(ranks, end);
  Mass listed = 0;
  for (const uint32_t rank : std::span(ranks, end)) listed += masses[rank];

  std::ranges::sort(strangers);
  Mass mass = listed;
  for (const Trigram trigram : std::span(strangers.begin(), std::ranges::unique(strangers).begin()))
    mass += weights_.mass_of(trigram);
  return {mass, listed, static_cast<uint32_t>(end - ranks)};
}

Range Lists::places_of(Range range) const {
  if (range.empty() || starts.empty()) return range;
  const std::span<const DistinctText> texts = texts_.texts;
  const uint32_t first = texts[range.begin].block;
  const uint32_t last = texts[range.end - 1].block;
  // Mostly they are whole blocks already.
  if (range.begin > 0 && texts[range.begin - 1].block == first)
    range.begin = std::ranges::lower_bound(texts, first, {}, &DistinctText::block) - texts.begin();
  if (range.end < texts.size() && texts[range.end].block == last)
    range.end = std::ranges::upper_bound(texts, last, {}, &DistinctText::block) - texts.begin();
  return range;
}

bool Lists::serves(const Query& query, Range places) const {
  return !starts.empty() && places.size() > kFewTargets && query.size <= Bound::kMostLists &&
         texts_.texts[places.begin].block == texts_.texts[places.end - 1].block;
}

}  // namespace pgk::tfidf

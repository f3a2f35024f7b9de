#include "search/features.h"

#include <numeric>

#include "runtime/keys.h"
#include "search/tuning.h"

namespace pgk::jaro_winkler {
namespace {

// Lists texts' features.
class FeatureReader {
 public:
  explicit FeatureReader(size_t alphabet_size) : seen_(alphabet_size) {}

  template <class Use>
  void read(Symbols text, const Use& use) {
    for (const Symbol symbol : text) use(symbol, seen_[symbol]++);
    for (const Symbol symbol : text) seen_[symbol] = 0;
  }

 private:
  Buffer<uint16_t> seen_;
};

Sketch make_sketch(const TextsView& records, size_t text, const Signature& signature) {
  if (records.is_null(text)) return {};
  // Two empty texts score 1, as if each had the same single character.
  const Symbols symbols = records[text];
  if (symbols.empty()) return {1, 0, Sketch::kOne, 0, 0};
  const uint32_t low = signature.words[0];
  const uint32_t high = signature.words[1];
  return {low, high, static_cast<int32_t>(ceil_div(Sketch::kOne, symbols.size())),
          static_cast<uint16_t>(symbols.size() - count_ones(low) - count_ones(high)),
          static_cast<uint16_t>(symbols[0])};
}

}  // namespace

FeatureBits::FeatureBits(const DistinctTexts& sampled, size_t field, size_t alphabet_size,
                         size_t bits)
    : bits_(bits), starts_(alphabet_size + 1) {
  FeatureReader reader(alphabet_size);
  const size_t step = sampled.size() / kFeatureSample + 1;
  const auto read_sample = [&](const auto& use) {
    for (size_t record = 0; record < sampled.size(); record += step) {
      const Symbols text = sampled.view()[record * sampled.field_count + field];
      reader.read(text.first(std::min<size_t>(text.size(), kMaxBitParallel)), use);
    }
  };
  read_sample([&](Symbol symbol, uint32_t occurrence) {
    starts_[symbol + 1] = std::max(starts_[symbol + 1], occurrence + 1);
  });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<size_t> counts(starts_.back());
  read_sample([&](Symbol symbol, uint32_t occurrence) { ++counts[starts_[symbol] + occurrence]; });

  const size_t samples = ceil_div(sampled.size(), step);
  std::vector<uint32_t> ranked(counts.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  std::ranges::sort(ranked, std::greater(), [&](uint32_t feature) {
    return counts[feature] * (samples - counts[feature]);
  });
  chosen_.resize(counts.size());
  for (size_t rank = 0; rank < ranked.size(); ++rank) {
    // Rare features share the later bits. One that most texts have would blind the bit it shared.
    const bool common = 2 * counts[ranked[rank]] > samples;
    chosen_[ranked[rank]] = rank < bits ? rank : common ? kNoBit : bits - 1 - rank % (bits * 3 / 4);
  }
}

inline uint16_t FeatureBits::bit(Symbol symbol, uint32_t occurrence) const {
  const uint32_t feature = starts_[symbol] + occurrence;
  if (feature < starts_[symbol + 1]) return chosen_[feature];
  return bits_ - 1 - (scramble(uint64_t{symbol} << 32 | occurrence) >> 32) % (bits_ * 3 / 4);
}

Features::Features(Context& context, const DistinctTexts& sampled, size_t alphabet_size,
                   bool weighted, bool filter)
    : alphabet_size_(alphabet_size), weighted_(weighted) {
  for (size_t field = 0; filter && field < std::min(sampled.field_count, kFilteredFields);
       ++field) {
    context.check();
    by_field_.emplace_back(sampled, field, alphabet_size,
                           weighted ? Sketch::kBits : kSignatureBits);
  }
}

void Features::describe(Context& context, DistinctTexts& distinct) const {
  if (weighted_) {
    distinct.sketches = Buffer<Sketch>(distinct.size() * distinct.field_count);
  } else {
    distinct.signatures = Buffer<Signature>(distinct.size());
    if (by_field_.empty()) return;
  }
  const TextsView records = distinct.view();
  const size_t grain = grain_for(distinct.size(), distinct.symbols.size() + distinct.texts.size());
  context.for_ranges(distinct.size(), grain, [&](size_t begin, size_t end) {
    FeatureReader reader(alphabet_size_);
    for (size_t record = begin; record < end; ++record) {
      for (size_t field = 0; field < distinct.field_count; ++field) {
        const size_t text = record * distinct.field_count + field;
        Signature signature{};
        reader.read(field < by_field_.size() ? records[text] : Symbols(),
                    [&](Symbol symbol, uint32_t occurrence) {
                      const uint16_t bit = by_field_[field].bit(symbol, occurrence);
                      if (bit != FeatureBits::kNoBit) signature.words[bit / 32] |= 1U << bit % 32;
                    });
        if (weighted_) {
          distinct.sketches[text] = make_sketch(records, text, signature);
        } else {
          distinct.signatures[text] = signature;
        }
      }
    }
  });
}

}  // namespace pgk::jaro_winkler

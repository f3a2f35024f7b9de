#include "search/features.h"

#include <numeric>

#include "runtime/keys.h"
#include "search/tuning.h"

namespace pgk::search {

// Lists texts' features.
class FeatureReader {
 public:
  FeatureReader(Memory& memory, size_t alphabet_size) : seen_(memory, alphabet_size) {}

  template <class Use>
  void read(Symbols text, const Use& use) {
    for (const Symbol symbol : text) use(symbol, seen_[symbol]++);
    for (const Symbol symbol : text) seen_[symbol] = 0;
  }

 private:
  Buffer<uint16_t> seen_;
};

FeatureBits::FeatureBits(Memory& memory, const DistinctTexts& sampled, size_t field,
                         size_t alphabet_size, size_t bits)
    : bits_(bits), starts_(alphabet_size + 1) {
  FeatureReader reader(memory, alphabet_size);
  const size_t step = sampled.size() / kFeatureSample + 1;
  const auto read_sample = [&](const auto& use) {
    for (size_t text_number = 0; text_number < sampled.size(); text_number += step) {
      const Symbols text = sampled.view()[text_number * sampled.field_count + field];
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
                   const Traits& traits, std::span<const Speller> spellers, bool filter)
    : alphabet_size_(alphabet_size), traits_(traits) {
  for (size_t i = 0; filter && i < std::min(sampled.field_count, kFilteredFields); ++i) {
    context.check();
    std::optional<FeatureBits>& bits = by_field_.emplace_back();
    if (spellers[i] == nullptr)
      bits.emplace(context.memory, sampled, i, alphabet_size, traits.signature_bits);
  }
}

inline Signature Features::sign(Symbols text, size_t field, FeatureReader& reader) const {
  Signature signature{};
  const auto set = [&](uint32_t bit) { signature.words[bit / 32] |= 1U << bit % 32; };
  if (field >= by_field_.size()) return signature;
  if (const std::optional<FeatureBits>& bits = by_field_[field]) {
    reader.read(text, [&](Symbol symbol, uint32_t occurrence) {
      if (const uint16_t bit = bits->bit(symbol, occurrence); bit != FeatureBits::kNoBit) set(bit);
    });
  } else {
    for (const Symbol symbol : text) set(uint64_t{symbol} * traits_.signature_bits >> 32);
  }
  return signature;
}

void Features::summarize(Context& context, DistinctTexts& distinct) const {
  const size_t size = distinct.summary_size = traits_.summary_size;
  distinct.summaries = {context.memory, distinct.size() * distinct.field_count * size};
  if (by_field_.empty() && traits_.summarize == nullptr) return;

  const TextsView texts = distinct.view();
  const size_t grain = grain_for(distinct.size(), distinct.symbols.size() + distinct.fields.size());
  context.for_ranges(distinct.size(), grain, [&](size_t begin, size_t end) {
    FeatureReader reader(context.memory, alphabet_size_);
    for (size_t text = begin; text < end; ++text) {
      for (size_t i = 0; i < texts.field_count; ++i) {
        const size_t field = text * texts.field_count + i;
        const Signature signature = sign(texts[field], i, reader);
        void* const summary = &distinct.summaries[field * size];
        if (traits_.summarize == nullptr) {
          *static_cast<Signature*>(summary) = signature;
        } else {
          traits_.summarize(texts, field, signature, summary);
        }
      }
    }
  });
}

}  // namespace pgk::search

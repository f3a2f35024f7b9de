#include "search/features.h"

#include <numeric>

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

FeatureBits::FeatureBits(Memory& memory, const DistinctTexts& sample, size_t field,
                         size_t alphabet_size, size_t bits)
    : bits_(bits), starts_(alphabet_size + 1) {
  FeatureReader reader(memory, alphabet_size);
  const auto read_sample = [&](const auto& use) {
    for (size_t text_number = 0; text_number < sample.size(); ++text_number) {
      const Symbols text = sample.view()[text_number * sample.field_count + field];
      reader.read(text.first(std::min<size_t>(text.size(), kMaxBitParallel)), use);
    }
  };
  read_sample([&](Symbol symbol, uint32_t occurrence) {
    starts_[symbol + 1] = std::max(starts_[symbol + 1], occurrence + 1);
  });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<size_t> counts(starts_.back());
  read_sample([&](Symbol symbol, uint32_t occurrence) { ++counts[starts_[symbol] + occurrence]; });

  const size_t samples = sample.size();
  std::vector<uint32_t> ranked(counts.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  std::ranges::sort(ranked, std::greater(), [&](uint32_t feature) {
    return counts[feature] * (samples - counts[feature]);
  });
  chosen_.resize(counts.size());
  for (size_t rank = 0; rank < ranked.size(); ++rank) {
    // Rare features share the later bits. One that most texts have would blind the bit it shared.
    const bool common = 2 * counts[ranked[rank]] > samples;
    chosen_[ranked[rank]] = rank < bits ? rank
                            : common    ? FeatureTable::kNoBit
                                        : bits - 1 - rank % (bits * 3 / 4);
  }
}

Features::Features(Context& context, const DistinctTexts& sample, size_t alphabet_size,
                   const Traits& traits, std::span<const Speller> spellers)
    : Features(alphabet_size, traits) {
  for (size_t i = 0; i < std::min(sample.field_count, kFilteredFields); ++i) {
    context.check();
    std::optional<FeatureBits>& bits = by_field_.emplace_back();
    if (spellers[i] == nullptr)
      bits.emplace(context.memory, sample, i, alphabet_size, traits.signature_bits);
  }
}

std::optional<FeatureTable> Features::only_table() const {
  if (traits_.summarize != nullptr || by_field_.size() != 1) return std::nullopt;
  const std::optional<FeatureBits>& bits = by_field_.front();
  return bits ? std::optional(bits->table()) : std::nullopt;
}

inline Signature Features::sign(Symbols text, size_t field, FeatureReader& reader) const {
  Signature signature{};
  if (field >= by_field_.size()) return signature;
  if (const std::optional<FeatureBits>& bits = by_field_[field]) {
    const FeatureTable table = bits->table();
    reader.read(text, [&](Symbol symbol, uint32_t occurrence) {
      table.sign(symbol, occurrence, signature);
    });
  } else {
    for (const Symbol symbol : text) {
      const uint32_t bit = uint64_t{symbol} * traits_.signature_bits >> 32;
      signature.words[bit / 32] |= 1U << bit % 32;
    }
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

// Gives texts the summaries of their features that the filters read.
#pragma once

#include <optional>
#include <vector>

#include "runtime/keys.h"
#include "search/measure.h"
#include "text/distinct_texts.h"

namespace pgk::search {

class FeatureReader;

// The bit of each feature of a field, as both devices read it.
struct FeatureTable {
  static constexpr uint16_t kNoBit = UINT16_MAX;

  size_t bits;
  std::span<const uint32_t> starts;  // of each symbol's features in `chosen`
  std::span<const uint16_t> chosen;

  PGK_HOST_DEVICE void sign(Symbol symbol, uint32_t occurrence, Signature& signature) const {
    const uint32_t feature = starts[symbol] + occurrence;
    const uint32_t bit =
        feature < starts[symbol + 1]
            ? chosen[feature]
            : bits - 1 - (scramble(uint64_t{symbol} << 32 | occurrence) >> 32) % (bits * 3 / 4);
    if (bit != kNoBit) signature.words[bit / 32] |= 1U << bit % 32;
  }
};

// Chooses those bits. Any choice keeps the filter lossless; a good one spends the bits, and the
// first ones above all, on features that about half of the texts have.
class FeatureBits {
 public:
  FeatureBits(Memory& memory, const DistinctTexts& sample, size_t field, size_t alphabet_size,
              size_t bits);

  FeatureTable table() const { return {bits_, starts_, chosen_}; }

 private:
  size_t bits_;
  std::vector<uint32_t> starts_;
  std::vector<uint16_t> chosen_;
};

class Features {
 public:
  // No feature gets a bit, so all pairs pass.
  Features(size_t alphabet_size, const Traits& traits)
      : alphabet_size_(alphabet_size), traits_(traits) {}
  Features(Context& context, const DistinctTexts& sample, size_t alphabet_size,
           const Traits& traits, std::span<const Speller> spellers);

  // If a text's summary is just the signature that one table gives it.
  std::optional<FeatureTable> only_table() const;
  void summarize(Context& context, DistinctTexts& distinct) const;

 private:
  Signature sign(Symbols text, size_t field, FeatureReader& reader) const;

  size_t alphabet_size_;
  Traits traits_;
  std::vector<std::optional<FeatureBits>> by_field_;  // none for a speller's symbols
};

}  // namespace pgk::search

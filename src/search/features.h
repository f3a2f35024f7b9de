// Gives texts the summaries of their features that the filters read.
#pragma once

#include <optional>
#include <vector>

#include "search/measure.h"
#include "text/distinct_texts.h"

namespace pgk::search {

class FeatureReader;

// Chooses a bit for each feature of a field. Any choice keeps the filter lossless; a good one
// spends the bits on features that about half of the texts have.
class FeatureBits {
 public:
  static constexpr uint16_t kNoBit = UINT16_MAX;

  FeatureBits(Memory& memory, const DistinctTexts& sampled, size_t field, size_t alphabet_size,
              size_t bits);

  uint16_t bit(Symbol symbol, uint32_t occurrence) const;

 private:
  size_t bits_;
  std::vector<uint32_t> starts_;  // of each symbol's features in chosen_
  std::vector<uint16_t> chosen_;
};

class Features {
 public:
  // Learns from a sample of the texts. Unless `filter`, no feature gets a bit and all pairs
  // pass.
  Features(Context& context, const DistinctTexts& sampled, size_t alphabet_size,
           const Traits& traits, std::span<const Speller> spellers, bool filter);

  void summarize(Context& context, DistinctTexts& distinct) const;

 private:
  Signature sign(Symbols text, size_t field, FeatureReader& reader) const;

  size_t alphabet_size_;
  Traits traits_;
  std::vector<std::optional<FeatureBits>> by_field_;  // none for a speller's symbols
};

}  // namespace pgk::search

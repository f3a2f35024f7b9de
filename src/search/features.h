// Gives records their signatures or sketches.
#pragma once

#include <vector>

#include "text/distinct_texts.h"

namespace pgk::jaro_winkler {

// Chooses a bit for each feature of a field. Any choice keeps the filter lossless; a good one
// spends the bits on features that about half of the texts have.
class FeatureBits {
 public:
  static constexpr uint16_t kNoBit = UINT16_MAX;

  FeatureBits(const DistinctTexts& sampled, size_t field, size_t alphabet_size, size_t bits);

  uint16_t bit(Symbol symbol, uint32_t occurrence) const;

 private:
  size_t bits_;
  std::vector<uint32_t> starts_;  // of each symbol's features in chosen_
  std::vector<uint16_t> chosen_;
};

class Features {
 public:
  // Learns from a sample of the distinct. Unless `filter`, no feature gets a bit and all pairs
  // pass.
  Features(Context& context, const DistinctTexts& sampled, size_t alphabet_size, bool weighted,
           bool filter);

  void describe(Context& context, DistinctTexts& distinct) const;

 private:
  size_t alphabet_size_;
  bool weighted_;
  std::vector<FeatureBits> by_field_;
};

}  // namespace pgk::jaro_winkler

// Scores a task's queries, or their fields, on one core.
#pragma once

#include "measures/jaro_winkler/pattern.h"

namespace pgk::jaro_winkler {

class FieldScorer {
 public:
  FieldScorer(Context& context, Scoring scoring, size_t alphabet_size)
      : context_(context), scoring_(scoring), pattern_(context.memory, alphabet_size) {}

  PGK_HOST_DEVICE double operator()(Symbols query, Symbols target, double cutoff) {
    // One tile of long texts takes longer than a cancel may.
    if ((symbols_read_ += query.size() + target.size()) > kSymbolsPerCheck) {
      symbols_read_ = 0;
      context_.check();
    }
    pattern_.assign(query);
    return pattern_.score(scoring_, target, cutoff);
  }

 private:
  static constexpr size_t kSymbolsPerCheck = 1 << 20;

  Context& context_;
  Scoring scoring_;
  Pattern pattern_;
  size_t symbols_read_ = 0;
};

}  // namespace pgk::jaro_winkler

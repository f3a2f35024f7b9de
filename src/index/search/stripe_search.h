// One probe in one stripe: counts the features that each text shares with it, and scores some.
#pragma once

#include "index/search/counts.h"
#include "measures/trigram/word_scorer.h"

namespace pgk::index {

// What all the stripes of a search have in common.
struct Question {
  Question(measures::PairScorer& probe, const measures::Formula& formula, Features& features,
           Bytes text)
      : probe(probe), features(features), posting(features.posting(text, {})) {
    probe.set_query(formula, text);
  }

  // For a word similarity, which the formula only bounds.
  void score_words(trigram::WordScorer& scorer, trigram::Stretch own) {
    scorer.set_needle(posting.text);
    words = &scorer;
    stretch = own;
  }

  double score(Bytes text, double cutoff) const {
    return words != nullptr ? words->score(text, stretch, cutoff) : probe.score(text, cutoff);
  }
  double bound(uint32_t size, uint32_t shared, int prefix) const {
    return probe.bound(static_cast<int>(size), static_cast<int>(std::min(size, shared)), prefix);
  }
  // The probe's features, in order.
  std::span<const uint16_t> bitmaps(uint32_t bitmap_count);

  measures::PairScorer& probe;
  Features& features;
  Posting posting;
  trigram::WordScorer* words = nullptr;
  trigram::Stretch stretch{};

  std::array<std::vector<uint16_t>, std::bit_width(kMostBitmaps)> known_bitmaps;
  FourBitmaps bitmap_copies;
  std::vector<uint8_t> record_copies;
};

// Neighbouring texts of one size, of which none has more than `prefix` in common with the probe.
struct Run {
  Range texts;
  uint32_t size;
  int prefix;
};

class StripeSearch {
 public:
  StripeSearch(Pages& pages, Owner owner, Block root, Question& question);

  const Stripe& stripe() const { return stripe_; }
  // No text shares more features.
  int most_shared() const { return static_cast<int>(bitmaps_.size()); }

  void append_runs(const Piece& piece, std::vector<Run>& runs);
  bool has_counts() const { return counts_ != nullptr; }
  void count(Range texts);
  const Counts& counts() const { return *counts_; }
  // The texts are in order. Appends a score for each.
  void score(std::span<const uint16_t> texts, double cutoff, std::vector<double>& scores);

 private:
  Question& question_;
  Stripe stripe_;
  std::vector<size_t> bitmaps_;  // where the probe's features are, if any text has them
  std::vector<uint32_t> fences_;
  std::unique_ptr<Counts> counts_;
};

}  // namespace pgk::index

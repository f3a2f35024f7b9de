// A side's distinct entries as both devices read them, and the scoring of a pair of them.
#pragma once

#include "measures/jaro_winkler/match.h"

namespace pgk::jaro_winkler {

// A distinct entry.
struct alignas(16) DistinctText {
  uint32_t block;
  uint16_t length;  // of the first field
  uint16_t hash;    // puts equal texts of two sides at the same place
  uint32_t head;    // a byte for each of the first four characters, the first on top
  uint32_t entry;   // the first entry that equals it
};

struct InTextOrder {
  bool operator()(const DistinctText& a, const DistinctText& b) const { return key(a) < key(b); }
  static unsigned __int128 key(const DistinctText& record) {
    const uint64_t high = uint64_t{record.block} << 16 | record.length;
    return static_cast<unsigned __int128>(high) << 64 | (uint64_t{record.head} << 16 | record.hash);
  }
};

// No common prefix is longer than that of the heads.
PGK_HOST_DEVICE int common_head(uint32_t a, uint32_t b) {
  const uint32_t differ = a ^ b;
  return int{differ < 1U << 24} + int{differ < 1U << 16} + int{differ < 1U << 8} + int{differ == 0};
}

struct Field {
  uint32_t offset;
  uint32_t length;  // kNone for NULL
};

// A feature is the nth occurrence of a symbol; a signature sets one bit, perhaps a shared one,
// for most of a text's features. Each bit that one text has and the other lacks stands for a
// character that cannot match.
constexpr int kSignatureBits = 256;
struct alignas(32) Signature {
  uint32_t words[kSignatureBits / 32];
};

// A short signature of one field of a record, with what else the bound on records needs.
struct alignas(16) Sketch {
  static constexpr int kBits = 64;
  static constexpr int kOne = 1 << 16;

  uint32_t low;
  uint32_t high;
  int32_t inverse_length;  // kOne / length, rounded up
  uint16_t unseen;         // characters that have no bit of their own
  uint16_t initial;        // equal if the first characters are
};

struct TextsView {
  const DistinctText* records;
  const Field* texts;  // [record][field]
  const Symbol* symbols;
  const Signature* signatures;  // of plain texts
  const Sketch* sketches;       // of weighted records: [record][field]
  size_t field_count;

  PGK_HOST_DEVICE bool is_null(size_t text) const { return texts[text].length == kNone; }
  PGK_HOST_DEVICE Symbols operator[](size_t text) const {
    return {symbols + texts[text].offset, is_null(text) ? 0 : texts[text].length};
  }
  PGK_HOST_DEVICE uint32_t longest_field(size_t record) const {
    size_t longest = 0;
    for (size_t i = 0; i < field_count; ++i)
      longest = std::max(longest, (*this)[record * field_count + i].size());
    return longest;
  }
};

struct Weight {
  // The coarse share of a field that has all the weight.
  static constexpr int kWhole = 1 << 12;

  double value;
  double share;             // of all weights
  int32_t coarse;           // share * kWhole, rounded down
  int32_t coarse_if_bonus;  // less the most that a prefix can give back
};

// The least that a field takes from a record's score, in the units of Rules::coarse_allowance.
PGK_HOST_DEVICE int32_t least_loss(const Sketch& a, const Sketch& b, const Weight& weight) {
  const int matches =
      count_ones(a.low & b.low) + count_ones(a.high & b.high) + std::min<int>(a.unseen, b.unseen);
  return (2 * Sketch::kOne - matches * (a.inverse_length + b.inverse_length)) *
         (a.initial == b.initial ? weight.coarse_if_bonus : weight.coarse);
}

struct Rules {
  Scoring scoring;
  std::span<const Weight> weights;  // none for plain texts
  double total_weight;
  double slack;  // more than rounding can add to a weighted score

  PGK_HOST_DEVICE double allowance(double cutoff) const {
    return std::min(1 - cutoff + slack, 1.0);
  }
  PGK_HOST_DEVICE int32_t coarse_allowance(double cutoff) const {
    return static_cast<int32_t>(allowance(cutoff) * (3.0 * Sketch::kOne * Weight::kWhole)) + 1;
  }

  // The score of two records, or kRejected if it is surely below `cutoff`.
  // score_field(query's text, target's symbols, cutoff) does the same for a field.
  template <bool Weighted, class ScoreField>
  PGK_HOST_DEVICE double score(const TextsView& queries, size_t query, const TextsView& targets,
                               size_t target, double cutoff, const ScoreField& score_field) const {
    if constexpr (!Weighted) return score_field(query, targets[target], cutoff);
    double may_lose = 1 - cutoff + slack;
    double sum = 0;
    for (size_t field = 0; field < weights.size(); ++field) {
      const size_t a = query * weights.size() + field;
      const size_t b = target * weights.size() + field;
      const double field_cutoff = std::max(1 - may_lose / weights[field].share, 0.0);
      const double score =
          queries.is_null(a) || targets.is_null(b) ? 0 : score_field(a, targets[b], field_cutoff);
      may_lose -= weights[field].share * (1 - score);
      if (score == kRejected || may_lose <= 0) return kRejected;
      sum += weights[field].value * score;
    }
    return sum / total_weight;
  }
};

}  // namespace pgk::jaro_winkler

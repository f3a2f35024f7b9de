// The share of two texts' trigrams that both have, and its bound.
//
// If texts of a and b trigrams share s, the score is s / (a + b - s). That reaches a cutoff c only
// if s >= (a + b) c / (1 + c), which grows with b: among targets of at least some length, the
// shortest need the fewest. So it is for the share of one text's trigrams, s / a or s / b.
#pragma once

#include "search/batch.h"
#include "search/tiles.h"

namespace pgk::trigram {

struct Measure;

struct Formula {
  using Measure = trigram::Measure;

  bool is_marked = false;  // whether the texts say how often each trigram counts: see spelling.h
  // Whose trigrams the share is of.
  bool counts_query = true;
  bool counts_target = true;

  void serialize(auto&& visit) { visit(is_marked, counts_query, counts_target); }
  void validate() const {
    require(is_sound(is_marked) && is_sound(counts_query) && is_sound(counts_target) &&
                (counts_query || counts_target),
            "bad options");
  }
  bool operator==(const Formula&) const = default;

  PGK_HOST_DEVICE bool counts_both() const { return counts_query && counts_target; }
  // By products, which keep a filter's loop free of branches.
  PGK_HOST_DEVICE int counted(int a, int b) const {
    return int{counts_query} * a + int{counts_target} * b;
  }
  PGK_HOST_DEVICE double score(int a, int b, int shared) const {
    return static_cast<double>(shared) / std::max(counted(a, b) - (counts_both() ? shared : 0), 1);
  }

  // The slack is far more than rounding can lose.
  PGK_HOST_DEVICE int fewest_shared(double cutoff, int a, int b) const {
    constexpr float kSlack = 1e-6F;
    const auto c = static_cast<float>(cutoff);
    const auto overlap = static_cast<float>(counted(1, 1) - 1);
    const float exact =
        std::max(c / (1 + overlap * c) - kSlack, 0.0F) * static_cast<float>(counted(a, b));
    const int whole = static_cast<int>(exact);
    return whole + (static_cast<float>(whole) < exact ? 1 : 0);
  }
};

struct TileBound {
  Formula formula;

  // How many of a query's trigrams a target in the tile may lack.
  PGK_HOST_DEVICE int spare(const search::Tile& tile, int length, int /*prefix*/,
                            double cutoff) const {
    return length - formula.fewest_shared(cutoff, length, tile.shortest);
  }
};

// Of two texts that spell() has given, or kRejected if it is surely below `cutoff`.
PGK_HOST_DEVICE double score(Formula formula, Symbols a, Symbols b, double cutoff) {
  const int length_a = static_cast<int>(a.size());
  const int length_b = static_cast<int>(b.size());
  const int needed = formula.fewest_shared(cutoff, length_a, length_b);
  int shared = 0;
  // It stops when either text has too few left.
  for (int i = 0, j = 0; std::min(length_a - i, length_b - j) >= std::max(needed - shared, 1);) {
    const Symbol from_a = a[i];
    const Symbol from_b = b[j];
    shared += from_a == from_b ? 1 : 0;
    i += from_a <= from_b ? 1 : 0;
    j += from_b <= from_a ? 1 : 0;
  }
  if (shared < needed) return search::kRejected;
  return formula.score(length_a, length_b, shared);
}

}  // namespace pgk::trigram

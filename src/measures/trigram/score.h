// The share of two texts' trigrams that both have, and its bound.
//
// If texts of a and b trigrams share s, the score is s / (a + b - s). That reaches a cutoff c only
// if s >= (a + b) c / (1 + c), which grows with b: among targets of at least some length, the
// shortest need the fewest.
#pragma once

#include "search/batch.h"
#include "search/tiles.h"

namespace pgk::trigram {

struct Measure;

struct Formula {
  using Measure = trigram::Measure;

  bool is_marked = false;  // whether the texts say how often each trigram counts: see spelling.h

  void serialize(auto&& visit) { visit(is_marked); }
  void validate() const { require(is_sound(is_marked), "bad options"); }
  bool operator==(const Formula&) const = default;
};

// The slack is far more than rounding can lose.
PGK_HOST_DEVICE int fewest_shared(double cutoff, int a, int b) {
  constexpr float kSlack = 1e-6F;
  const auto c = static_cast<float>(cutoff);
  const float exact = std::max(c / (1 + c) - kSlack, 0.0F) * static_cast<float>(a + b);
  const int whole = static_cast<int>(exact);
  return whole + (static_cast<float>(whole) < exact ? 1 : 0);
}

struct TileBound {
  Formula formula;

  // How many of a query's trigrams a target in the tile may lack.
  PGK_HOST_DEVICE static int spare(const search::Tile& tile, int length, int /*prefix*/,
                                   double cutoff) {
    return length - fewest_shared(cutoff, length, tile.shortest);
  }
};

// Of two texts that spell() has given, or kRejected if it is surely below `cutoff`.
PGK_HOST_DEVICE double score(Symbols a, Symbols b, double cutoff) {
  const int length_a = static_cast<int>(a.size());
  const int length_b = static_cast<int>(b.size());
  const int needed = fewest_shared(cutoff, length_a, length_b);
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
  return static_cast<double>(shared) / std::max(length_a + length_b - shared, 1);
}

}  // namespace pgk::trigram

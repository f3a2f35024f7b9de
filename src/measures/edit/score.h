// The score of an edit distance, and its bound.
//
// Let two texts have la and lb symbols, of which at most m can be paired off. Every other symbol of
// the longer one takes an edit, so the distance is at least max(la, lb) - m. A pair that may take D
// edits therefore needs m >= max(la, lb) - D. For a similarity D grows with that length, but no
// faster, so among targets of at least some length, the shortest need the fewest pairs.
// A swap leaves every symbol its partner, so it changes none of this.
#pragma once

#include "search/batch.h"
#include "search/tiles.h"

namespace pgk::edit {

struct Measure;

struct Formula {
  using Measure = edit::Measure;

  bool is_similarity = false;  // otherwise the score is the distance's negative
  bool swaps = false;          // whether exchanging two neighbours is one edit

  void serialize(auto&& visit) { visit(is_similarity, swaps); }
  void validate() const { require(is_sound(is_similarity) && is_sound(swaps), "bad options"); }
  bool operator==(const Formula&) const = default;

  // `longer` is the length of the longer text.
  PGK_HOST_DEVICE double score(int distance, int longer) const {
    return is_similarity ? 1 - static_cast<double>(distance) / std::max(longer, 1) : -distance;
  }

  // No pair with more edits reaches the cutoff. The slack is far more than rounding can lose.
  PGK_HOST_DEVICE int most_edits(double cutoff, int longer) const {
    constexpr float kSlack = 2e-6F;
    // One formula for both, since a choice keeps loops over it from vectorising.
    const int one_or_zero = is_similarity ? 1 : 0;
    const float gap = static_cast<float>(one_or_zero - cutoff) + kSlack;
    return static_cast<int>(gap * static_cast<float>(1 + one_or_zero * (longer - 1)));
  }
};

struct TileBound {
  Formula formula;

  // How many of a query's symbols may lack a partner in a tile.
  PGK_HOST_DEVICE int spare(const search::Tile& tile, int length, int /*prefix*/,
                            double cutoff) const {
    const int longer = std::max(length, tile.shortest);
    const int needed = longer - formula.most_edits(cutoff, longer);
    return length - std::max(needed, 0);
  }
};

// The score of a pair, or kRejected if it is surely below `cutoff`. distance(most) gives their
// distance, or anything greater than `most` if that is.
template <class Distance>
PGK_HOST_DEVICE double score_texts(Formula formula, Symbols a, Symbols b, double cutoff,
                                   const Distance& distance) {
  const int longer = static_cast<int>(std::max(a.size(), b.size()));
  const int shorter = static_cast<int>(std::min(a.size(), b.size()));
  const int most = formula.most_edits(cutoff, longer);
  if (longer - shorter > most) return search::kRejected;
  const int edits = distance(most);
  return edits > most ? search::kRejected : formula.score(edits, longer);
}

}  // namespace pgk::edit

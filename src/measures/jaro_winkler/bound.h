// What it takes to reach a cutoff, with a common prefix of at most a given length.
//
// Let the texts have la and lb characters, of which m match, and let b be the prefix's length times
// its weight. A score's gap is what it lacks of 1.
//
// With the bonus, score = jaro + b (1 - jaro), so the score's gap is the Jaro gap times (1 - b). To
// reach the cutoff, the Jaro gap may therefore be (1 - cutoff) / (1 - b) at most. The standard
// variant gives the bonus only if that gap is under 0.3, and a pair without it may have a gap of
// (1 - cutoff). The wider of these two cases is the widest Jaro gap that can do.
//
// Characters that are out of order only lower a score. With none, 3 jaro = m/la + m/lb + 1, and so
// a pair needs m/la + m/lb >= 2 - 3 gap. The left side falls as lb grows, so among texts of at
// least some length, the shortest need the fewest matches.
//
// The arithmetic is in floats. Each step gives away far more than rounding can lose in it, so the
// bound errs only towards keeping a pair.
#pragma once

#include "measures/jaro_winkler/score.h"
#include "search/tiles.h"

namespace pgk::jaro_winkler {

static_assert(kMaxPrefix <= kHeadLength);

class Bound {
 public:
  PGK_HOST_DEVICE Bound(Formula formula, double cutoff, int prefix) {
    constexpr float kSlack = 2e-6F;
    const float score_gap = static_cast<float>(1 - cutoff) + kSlack;
    const float left_by_bonus =
        1 - kSlack - static_cast<float>(prefix) * static_cast<float>(formula.prefix_weight);
    const float boosted_gap = score_gap / std::max(left_by_bonus, kSlack * kSlack);
    const float widest_with_bonus = formula.textbook ? 1 : 0.3F + kSlack;
    const float jaro_gap = std::max(score_gap, std::min(boosted_gap, widest_with_bonus));
    least_shares_ = 2 - 3 * jaro_gap - kSlack;
  }

  PGK_HOST_DEVICE bool allows(int length_a, int length_b, int matches) const {
    const auto a = static_cast<float>(length_a);
    const auto b = static_cast<float>(length_b);
    return static_cast<float>(matches) * (a + b) >= least_shares_ * a * b;
  }

  // The fewest matches with any string of `shortest` characters or more.
  PGK_HOST_DEVICE int fewest_matches(int length, int shortest) const {
    const auto a = static_cast<float>(length);
    const auto b = static_cast<float>(std::max(shortest, 1));
    const float exact = std::max(least_shares_, 0.0F) * a * b / (a + b);
    const int whole = static_cast<int>(exact);
    return whole + (static_cast<float>(whole) < exact ? 1 : 0);
  }

 private:
  float least_shares_;
};

struct TileBound {
  Formula formula;

  // How many of a query's characters may go unmatched in a tile.
  PGK_HOST_DEVICE int spare(const search::Tile& tile, int length, int prefix, double cutoff) const {
    return length - Bound(formula, cutoff, prefix).fewest_matches(length, tile.shortest);
  }
};

}  // namespace pgk::jaro_winkler

// Which lists a query must read, and which of the targets in them it must score.
//
// Let |q| and |t| be the roots of two texts' masses. They reach a cutoff c only if they share a
// mass of c |q| |t|. That is at most |t|^2, so |t| >= c |q|; and it is at most the mass of the
// query's trigrams that have lists, which limits |t| from above.
//
// The query reads its lists from the rarest on, and tallies for each target the mass that they
// share. It leaves the rest unread once their mass is below (c - m) |q| |t|, for a margin m. Then a
// target that reaches the cutoff has a tally of at least m |q| |t|, and only those are scored. With
// no margin this is MaxScore, from text retrieval.
//
// The cutoff may rise meanwhile, since neither m nor c - m falls as it does. Tallies are rounded
// up, and the slack is far more than floats can lose.
#pragma once

#include "measures/tfidf/tuning.h"
#include "measures/tfidf/weights.h"

namespace pgk::tfidf {

PGK_HOST_DEVICE float norm_of(Mass mass) { return std::sqrt(static_cast<float>(mass)); }

class Bound {
 public:
  // A tally is at most kFullTally and one more for each trigram, and so fits an int16_t.
  static constexpr float kFullTally = 16000;
  static constexpr uint32_t kMostLists = 16000;

  // For a query of `mass`, of which `listed` is in lists and more than 0.
  PGK_HOST_DEVICE Bound(Mass mass, Mass listed, double cutoff)
      : norm_(norm_of(mass)),
        listed_(static_cast<float>(listed)),
        tally_per_mass_(kFullTally / listed_) {
    raise(cutoff);
  }

  PGK_HOST_DEVICE void raise(double cutoff) {
    constexpr float kSlack = 1e-5F;
    const auto least = static_cast<float>(cutoff) * (1 - kSlack);
    const float margin = std::min(least * kMarginShare, +kWidestMargin);
    shared_per_norm_ = least * norm_;
    margin_per_norm_ = margin * norm_;
  }

  // The rest are about a target of some norm.
  PGK_HOST_DEVICE float least_norm() const { return shared_per_norm_; }
  // If not, then for no larger norm either. `rest` is the mass of a list and of all later ones.
  PGK_HOST_DEVICE bool reads(float rest, float norm) const {
    return rest >= (shared_per_norm_ - margin_per_norm_) * norm && can_reach(norm);
  }
  PGK_HOST_DEVICE bool can_reach(float norm) const { return listed_ >= shared_per_norm_ * norm; }

  PGK_HOST_DEVICE int tally_of(uint32_t mass) const {
    return static_cast<int>(static_cast<float>(mass) * tally_per_mass_) + 1;
  }
  PGK_HOST_DEVICE float least_tally(float norm) const {
    return margin_per_norm_ * norm * tally_per_mass_;
  }
  // For one who knows just what was left unread.
  PGK_HOST_DEVICE float least_tally(float norm, float unread) const {
    return (shared_per_norm_ * norm - unread) * tally_per_mass_;
  }

 private:
  float norm_;
  float listed_;
  float tally_per_mass_;
  float shared_per_norm_ = 0;
  float margin_per_norm_ = 0;
};

}  // namespace pgk::tfidf

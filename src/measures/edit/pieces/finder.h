// Finds one query's pairs in the index, on one core.
#pragma once

#include "measures/edit/pieces/index.h"
#include "measures/edit/pieces/prober.h"
#include "measures/edit/scorer.h"

namespace pgk::edit {

class Finder {
 public:
  Finder(Context& context, Formula formula, const search::TiledTargets& targets, const Cuts& cuts,
         const PieceIndex& index, const search::Scan& scan);

  // The pairs of a query that takes part, until the next call; and raises its cutoff. None if it is
  // for the tiles.
  std::optional<std::span<const search::Pair>> find(uint32_t query);

  uint64_t pairs_scored = 0;

 private:
  struct LookUp {
    uint64_t key;
    int most_unshared;
    std::span<const Posting> postings = {};
  };

  void look_up(uint32_t query, std::span<const Probe> probes, double cutoff);
  // False if there are too many.
  bool list_candidates(uint32_t query);
  void score_candidates(uint32_t query, double cutoff);

  const Formula formula_;
  const TextsView queries_;
  const TextsView targets_;
  const PieceIndex& index_;
  const search::Scan& scan_;
  Prober prober_;
  Pacer pacer_;
  Scorer scorer_;
  std::vector<LookUp> look_ups_;
  std::vector<uint32_t> candidates_;
  std::pmr::vector<search::Pair> pairs_;
};

}  // namespace pgk::edit

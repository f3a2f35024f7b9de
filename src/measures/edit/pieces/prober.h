// What a scan's queries probe for.
#pragma once

#include <map>

#include "measures/edit/pieces/cuts.h"
#include "search/scan.h"

namespace pgk::edit {

inline bool takes_part(const search::Scan& scan, uint32_t query) {
  return scan.lengths.contains(scan.queries.texts[query].length) && !scan.ranges[query].empty() &&
         scan.cutoffs[query] != search::kSatisfied;
}

// For one thread.
class Prober {
 public:
  Prober(const Cuts& cuts, const DistinctTexts& targets, const search::Scan& scan)
      : cuts_(cuts), targets_(targets.texts), scan_(scan) {}

  // Of a query that takes part, until the next call. Null if it is for the tiles.
  const std::vector<Probe>* probes(uint32_t query) {
    constexpr size_t kMostLengths = 16;
    if (block(query) != targets_[scan_.ranges[query].end - 1].block) return nullptr;
    const int length = scan_.queries.texts[query].length;
    auto known = by_length_.find(length);
    if (known == by_length_.end()) {
      if (by_length_.size() == kMostLengths) by_length_.clear();
      known = by_length_.emplace(length, cuts_.probes(length)).first;
    }
    const std::optional<std::vector<Probe>>& found = known->second;
    return found ? &*found : nullptr;
  }

  uint32_t block(uint32_t query) const { return targets_[scan_.ranges[query].begin].block; }

 private:
  const Cuts& cuts_;
  const std::span<const DistinctText> targets_;
  const search::Scan& scan_;
  std::map<int, std::optional<std::vector<Probe>>> by_length_;
};

}  // namespace pgk::edit

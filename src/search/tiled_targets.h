// Distinct targets in some order, and their tiles: all that a scanner reads of them.
#pragma once

#include "search/tiles.h"

namespace pgk::search {

struct GpuTargets;

class TiledTargets {
 public:
  // Keeps `measure`. The texts have their summaries.
  TiledTargets(Context& context, const Measure& measure, DistinctTexts texts, size_t alphabet_size,
               bool is_filtered);
  TiledTargets(const TiledTargets&) = delete;

  const Measure& measure() const { return measure_; }
  const Traits& traits() const { return traits_; }
  const DistinctTexts& texts() const { return texts_; }
  std::span<const Tile> tiles() const { return tiles_; }
  size_t alphabet_size() const { return alphabet_size_; }
  // Whether the texts are sorted, and their signatures have any bits.
  bool is_filtered() const { return is_filtered_; }

  // Each scanner derives what its device needs of the targets, unless that is kept here, in the
  // memory of whoever made it. Only before the targets are shared. See also keep_on_gpu.
  void keep_for_cpu(Context& context);
  std::shared_ptr<const CpuMatcher> cpu_matcher(Context& context) const;
  std::shared_ptr<const GpuTargets> kept_on_gpu;
  std::unique_ptr<TiledTargets> kept_second_order;  // see two_passes.h

 private:
  const Measure& measure_;
  const Traits traits_;
  const DistinctTexts texts_;
  const std::vector<Tile> tiles_;
  const size_t alphabet_size_;
  const bool is_filtered_;
  std::shared_ptr<const CpuMatcher> kept_for_cpu_;
};

}  // namespace pgk::search

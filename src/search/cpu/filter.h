// The CPU's filter by signatures: which of a tile's targets lack few enough of a query's features.
#pragma once

#include <vector>

#include "search/cpu/task.h"

namespace pgk::search {

// For each bit of a signature, the targets that lack it. The last set is empty, for padding.
using TileBitmaps = std::array<TargetSet, kSignatureBits + 1>;

// One for each tile; none if the targets are not filtered.
Buffer<TileBitmaps> make_bitmaps(Context& context, const PreparedTargets& prepared);

// For each of a task's queries, how many of its features a target may lack; negative if none can
// do.
using Spares = std::array<int, kCpuTaskQueries>;

class SignatureFilter {
 public:
  // Features are counted four at a time, as byte offsets into TileBitmaps.
  using FeatureGroup = std::array<uint16_t, 4>;

  SignatureFilter(const CpuTask& task, std::span<const TileBitmaps> bitmaps);

  // spare(length, head, cutoff) is the measure's bound for a query in this tile.
  template <class Spare>
  PGK_HOST_DEVICE void apply(uint32_t index, Range targets, const Spare& spare,
                             Survivors& survivors) const {
    const CpuTask& task = task_;
    Spares spares;
    for (size_t place = 0; place < task.count; ++place) {
      const int found = spare(task.lengths[place], task.heads[place], task.cutoffs[place]);
      spares[place] = (task.ranges[place] & targets).empty() ? -1 : found;
    }
    count_features(index, spares, survivors);
  }

  std::span<const FeatureGroup> features(size_t place) const {
    return {groups_.data() + starts_[place], groups_.data() + starts_[place + 1]};
  }

 private:
  void count_features(uint32_t index, const Spares& spares, Survivors& survivors) const;

  const CpuTask& task_;
  std::span<const TileBitmaps> bitmaps_;
  std::array<uint32_t, kCpuTaskQueries + 1> starts_;
  std::vector<FeatureGroup> groups_;
};

}  // namespace pgk::search

// The CPU's filter by signatures: which of a tile's targets lack few enough of a query's features.
#pragma once

#include <vector>

#include "search/cpu/task.h"

namespace pgk::search {

// For each bit of a signature, the targets that lack it. The last set is empty, for padding.
using TileBitmaps = std::array<TargetSet, kSignatureBits + 1>;

// One for each tile; none if the targets are not filtered.
Buffer<TileBitmaps> make_bitmaps(Context& context, const TiledTargets& prepared);

// For each of a task's queries, how many of its features a target may lack; negative for no match.
using Spares = std::array<int, kCpuTaskQueries>;

class SignatureFilter {
 public:
  // Features are counted four at a time, as byte offsets into TileBitmaps.
  using FeatureGroup = std::array<uint16_t, 4>;

  SignatureFilter(const CpuTask& task, std::span<const TileBitmaps> bitmaps);

  // The tile and the measure's bound are copies, which the compiler can keep in registers.
  template <class Bound>
  PGK_INLINE void apply(uint32_t index, const Tile tile, const Bound bound,
                        Survivors& survivors) const {
    const CpuTask& task = task_;
    const Range prefixes = task.prefixes;
    survivors.count = 0;
    if (!task.whole.may_match_in(tile, prefixes, bound)) return;
    Spares spares;
    for (size_t place = 0; place < task.count; ++place) {
      const uint32_t head = task.heads[place];
      const uint32_t word = task.first_words[place];
      const Outline query{task.lengths[place], {head, head}, {word, word}, task.cutoffs[place]};
      spares[place] = query.spare_in(tile, prefixes, bound);
    }
    for (size_t place = 0; place < task.count; ++place)
      spares[place] |= (task.ranges[place] & tile.targets).empty() ? -1 : 0;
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

// For a measure whose tasks use that filter. It holds the bitmaps, and begins each task by
// begin(task, options, prepared, bitmaps).
template <class Options>
class SignatureMatcher : public CpuMatcher {
 public:
  using Begin = std::unique_ptr<TaskMatcher> (*)(CpuTask&, Options, const TiledTargets&,
                                                 std::span<const TileBitmaps>);

  SignatureMatcher(Context& context, const TiledTargets& prepared, Options options, Begin begin)
      : prepared_(prepared),
        options_(options),
        begin_(begin),
        bitmaps_(make_bitmaps(context, prepared)) {}

  std::unique_ptr<TaskMatcher> begin(CpuTask& task) const override {
    return begin_(task, options_, prepared_, bitmaps_);
  }

 private:
  const TiledTargets& prepared_;
  const Options options_;
  const Begin begin_;
  const Buffer<TileBitmaps> bitmaps_;
};

}  // namespace pgk::search

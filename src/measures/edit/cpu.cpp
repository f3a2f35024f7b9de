// Searches a tile on one core: filters by signatures, then finds the distances of what is left, in
// SIMD lanes if that is much.
#include <cstring>

#include "measures/edit/measure.h"
#include "runtime/simd.h"
#include "search/cpu/filter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "measures/edit/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pgk::edit::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using search::CpuTask;
using search::kTileTargets;
using search::Tile;

constexpr size_t kVectorBytes = 64;
template <class Lane>
using Tag = hn::CappedTag<Lane, kVectorBytes / sizeof(Lane)>;

// The compiler's own vector of that size. Highway's lacks some of the operators.
template <class Lane>
struct WithOperators {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias
  typedef Lane Vector __attribute__((vector_size(hn::MaxLanes(Tag<Lane>()) * sizeof(Lane))));
};

// distance_by_columns, with a pattern in each lane. `masks` has a vector for each symbol.
template <class Lane, bool Swaps>
HWY_INLINE hn::Vec<Tag<Lane>> distances_in_lanes(const Lane* masks, hn::Vec<Tag<Lane>> rows,
                                                 Symbols text) {
  const Tag<Lane> d;
  using Lanes = typename WithOperators<Lane>::Vector;
  Column<Lanes, Swaps, Lane> column;
  for (const Symbol symbol : text) {
    Lanes same;
    std::memcpy(&same, masks + symbol * hn::Lanes(d), sizeof same);
    column.advance(same, {});
  }
  const auto rises = hn::LoadU(d, reinterpret_cast<const Lane*>(&column.rises));
  const auto falls = hn::LoadU(d, reinterpret_cast<const Lane*>(&column.falls));
  return hn::Sub(hn::Add(hn::Set(d, static_cast<Lane>(text.size())),
                         hn::PopulationCount(hn::And(rises, rows))),
                 hn::PopulationCount(hn::And(falls, rows)));
}

class TaskMatcher : public search::TaskMatcher {
 public:
  TaskMatcher(CpuTask& task, Formula formula, const search::TiledTargets& prepared,
              std::span<const search::TileBitmaps> bitmaps)
      : task_(task),
        formula_(formula),
        prepared_(prepared),
        filter_(task, bitmaps),
        scorer_(task.context.memory, task.pacer, prepared.alphabet_size()) {}

  HWY_FLATTEN void match(uint32_t index) override {
    const Tile tile = prepared_.tiles()[index];
    filter_.apply(index, tile, TileBound{formula_}, survivors_);
    if (survivors_.count > 0) score(tile);
  }

 private:
  Symbols query_of(size_t survivor) const {
    return task_.queries[task_.first + survivors_.places[survivor]];
  }

  HWY_NOINLINE HWY_FLATTEN void score(const Tile& tile) {
    const bool is_scored = tile.longest <= 16 ? score_in_lanes<uint16_t>(tile)
                           : tile.longest <= 32
                               ? score_in_lanes<uint32_t>(tile)
                               : tile.longest <= 64 && score_in_lanes<uint64_t>(tile);
    if (is_scored) return;
    search::score_survivors(task_, tile, tile.targets, survivors_, search::KeepAll(),
                            [&](size_t i, uint32_t target, double cutoff) {
                              return scorer_.score(formula_, query_of(i), task_.targets[target],
                                                   cutoff);
                            });
  }

  // Unless scoring the pairs one by one would be quicker.
  template <class Lane>
  bool score_in_lanes(const Tile& tile) {
    const size_t lanes = hn::Lanes(Tag<Lane>());
    const size_t width = tile.targets.size();
    // A vector of pairs costs about as much as one pair alone, and setting up a target a quarter.
    if (search::count_pairs(task_, tile, survivors_) <= width / 4 + survivors_.count) return false;
    if (masks_.empty()) {
      masks_ = {task_.context.memory, prepared_.alphabet_size() * kVectorBytes};
      distances_ = {task_.context.memory, task_.count * kTileTargets};
    }
    for (size_t i = 0; i < survivors_.count; ++i) {
      const uint32_t place = survivors_.places[i];
      const int longer = std::max(task_.lengths[place], tile.longest);
      most_edits_[i] = std::min(formula_.most_edits(task_.cutoffs[place], longer), longer);
    }
    for (uint32_t first = tile.targets.begin; first < tile.targets.end; first += lanes)
      find_distances<Lane>(Range::of(first, first + lanes) & tile.targets,
                           first - tile.targets.begin);

    search::score_survivors(
        task_, tile, tile.targets, survivors_, search::KeepAll(),
        [&](size_t i, uint32_t target, double /*cutoff*/) {
          const int longer = std::max<int>(task_.lengths[survivors_.places[i]],
                                           task_.targets.texts[target].length);
          return formula_.score(distances_[i * kTileTargets + target - tile.targets.begin], longer);
        });
    return true;
  }

  // Of the survivors to a vector of targets, `offset` into their tile. Drops the far pairs.
  template <class Lane>
  void find_distances(Range targets, size_t offset) {
    const Tag<Lane> d;
    const size_t lanes = hn::Lanes(d);
    Lane* const masks = reinterpret_cast<Lane*>(masks_.data());
    alignas(kVectorBytes) Lane rows[kVectorBytes / sizeof(Lane)] = {};
    for (size_t lane = 0; lane < targets.size(); ++lane) {
      const Symbols text = task_.targets[targets.begin + lane];
      for (size_t i = 0; i < text.size(); ++i) masks[text[i] * lanes + lane] |= Lane{1} << i;
      rows[lane] = Positions<Lane, 1>::below(static_cast<int>(text.size())).words[0];
    }

    const uint64_t all_lanes = (uint64_t{1} << lanes) - 1;
    for (size_t i = 0; i < survivors_.count; ++i) {
      uint64_t& alive = survivors_.targets[i].words[offset / 64];
      if ((alive >> offset % 64 & all_lanes) == 0) continue;
      task_.pacer.spend(query_of(i).size());
      const auto distances =
          formula_.swaps ? distances_in_lanes<Lane, true>(masks, hn::Load(d, rows), query_of(i))
                         : distances_in_lanes<Lane, false>(masks, hn::Load(d, rows), query_of(i));
      uint64_t too_far = 0;
      hn::StoreMaskBits(d, hn::Gt(distances, hn::Set(d, static_cast<Lane>(most_edits_[i]))),
                        reinterpret_cast<uint8_t*>(&too_far));
      alive &= ~(too_far << offset % 64);
      if (too_far == all_lanes) continue;
      alignas(kVectorBytes) Lane found[kVectorBytes / sizeof(Lane)];
      hn::Store(distances, d, found);
      std::copy_n(found, lanes, &distances_[i * kTileTargets + offset]);
    }

    for (size_t lane = 0; lane < targets.size(); ++lane) {
      for (const Symbol symbol : task_.targets[targets.begin + lane])
        masks[symbol * lanes + lane] = 0;
    }
  }

  CpuTask& task_;
  const Formula formula_;
  const search::TiledTargets& prepared_;
  const search::SignatureFilter filter_;
  Scorer scorer_;
  search::Survivors survivors_;
  Buffer<std::byte> masks_;
  Buffer<uint16_t> distances_;  // [survivor][target]
  std::array<int, search::kCpuTaskQueries> most_edits_;
};

std::unique_ptr<search::TaskMatcher> begin_task(CpuTask& task, Formula formula,
                                                const search::TiledTargets& prepared,
                                                std::span<const search::TileBitmaps> bitmaps) {
  return std::make_unique<TaskMatcher>(task, formula, prepared, bitmaps);
}

}  // namespace pgk::edit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pgk::edit {

std::unique_ptr<search::CpuMatcher> Measure::cpu_matcher(
    Context& context, const search::TiledTargets& targets) const {
  return std::make_unique<search::SignatureMatcher<Formula>>(context, targets, formula,
                                                             PGK_FOR_THIS_PROCESSOR(begin_task));
}

}  // namespace pgk::edit
#endif

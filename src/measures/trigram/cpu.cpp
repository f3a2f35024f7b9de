// Searches a tile on one core: filters by signatures, then scores what is left.
#include "measures/trigram/measure.h"
#include "runtime/simd.h"
#include "search/cpu/filter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "measures/trigram/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// There are no explicit vectors here. It is compiled for each target for the compiler's own.
HWY_BEFORE_NAMESPACE();
namespace pgk::trigram::HWY_NAMESPACE {

using search::CpuTask;
using search::Tile;

class TaskMatcher : public search::TaskMatcher {
 public:
  TaskMatcher(CpuTask& task, Formula formula, std::span<const Tile> tiles,
              std::span<const search::TileBitmaps> bitmaps)
      : task_(task),
        formula_(formula),
        tiles_(tiles),
        filter_(task, bitmaps),
        scorer_(task.context.memory, task.pacer, 0) {}

  HWY_FLATTEN void match(uint32_t index) override {
    const Tile tile = tiles_[index];
    filter_.apply(index, tile, TileBound{formula_}, survivors_);
    search::score_survivors(task_, tile, tile.targets, survivors_, search::KeepAll(),
                            [&](size_t i, uint32_t target, double cutoff) {
                              return scorer_.score(
                                  formula_, task_.queries[task_.first + survivors_.places[i]],
                                  task_.targets[target], cutoff);
                            });
  }

 private:
  CpuTask& task_;
  const Formula formula_;
  const std::span<const Tile> tiles_;
  const search::SignatureFilter filter_;
  Scorer scorer_;
  search::Survivors survivors_;
};

std::unique_ptr<search::TaskMatcher> begin_task(CpuTask& task, Formula formula,
                                                const search::TiledTargets& prepared,
                                                std::span<const search::TileBitmaps> bitmaps) {
  return std::make_unique<TaskMatcher>(task, formula, prepared.tiles(), bitmaps);
}

}  // namespace pgk::trigram::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pgk::trigram {

std::unique_ptr<search::CpuMatcher> Measure::cpu_matcher(
    Context& context, const search::TiledTargets& targets) const {
  return std::make_unique<search::SignatureMatcher<Formula>>(context, targets, formula,
                                                             PGK_FOR_THIS_PROCESSOR(begin_task));
}

}  // namespace pgk::trigram
#endif

// Searches a tile on one core: filters by signatures, then scores what is left.
#include "measures/jaro_winkler/measure.h"
#include "measures/jaro_winkler/patch.h"
#include "runtime/simd.h"
#include "search/cpu/filter.h"
#include "search/cpu/patches.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "measures/jaro_winkler/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// There are no explicit vectors here. It is compiled for each target for the compiler's own, and
// for the bit instructions that come with them.
HWY_BEFORE_NAMESPACE();
namespace pgk::jaro_winkler::HWY_NAMESPACE {

using search::CpuTask;
using search::Signature;
using search::Tile;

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
    if (survivors_.count == 0) return;
    const auto are_many = [&](size_t pairs) {
      return search::are_patches_quicker(tile, survivors_, pairs);
    };
    // Most pairs of long texts fail their own bound, which takes far less time than either way.
    const bool in_patches = are_many(search::count_pairs(task_, tile, survivors_)) &&
                            (tile.longest <= search::kShortText || are_many(count_reaching(tile)));
    in_patches ? score_in_patches(tile) : score_one_by_one(tile);
  }

 private:
  uint32_t query_of(size_t survivor) const { return task_.first + survivors_.places[survivor]; }

  // About how many pairs could reach their cutoffs, going by some of them.
  HWY_NOINLINE HWY_FLATTEN size_t count_reaching(const Tile& tile) const {
    constexpr size_t kStep = 8;
    size_t reaching = 0;
    for (size_t i = 0; i < survivors_.count; i += kStep) {
      const uint32_t place = survivors_.places[i];
      const Range targets = task_.ranges[place] & tile.targets;
      for (uint32_t target = targets.begin; target < targets.end; target += kStep) {
        reaching += could_reach(formula_, task_.cutoffs[place], task_.queries, query_of(i),
                                task_.targets, target)
                        ? 1
                        : 0;
      }
    }
    return reaching * kStep * survivors_.count / ceil_div(survivors_.count, kStep);
  }

  HWY_NOINLINE HWY_FLATTEN void score_one_by_one(const Tile& tile) {
    const Formula formula = formula_;
    const TextsView queries = task_.queries;
    const TextsView targets = task_.targets;
    const auto narrow = [&](size_t i, std::span<uint32_t> candidates) {
      if (!prepared_.is_filtered()) return candidates;
      const double cutoff = task_.cutoffs[survivors_.places[i]];
      const uint32_t query = query_of(i);
      return search::keep_if(candidates, [&](uint32_t target) {
        return could_reach(formula, cutoff, queries, query, targets, target);
      });
    };
    search::score_survivors(task_, tile, tile.targets, survivors_, narrow,
                            [&](size_t i, uint32_t target, double cutoff) {
                              return scorer_.score(formula, queries[query_of(i)], targets[target],
                                                   cutoff);
                            });
  }

  HWY_NOINLINE HWY_FLATTEN void score_in_patches(const Tile& tile) {
    search::score_in_patches(
        task_, tile, survivors_, patch_,
        [&](std::span<const uint32_t> queries, Range targets, double* scores) {
          jaro_winkler::score_patch(
              task_.context,
              {formula_, prepared_.alphabet_size(), task_.queries, task_.targets, queries, targets},
              scores, search::kPatchTargets);
        });
  }

  // The filter's bound again, with this pair's own lengths and heads instead of its tile's, and
  // from both sides: each text's matches are at most its length less the bits that the other lacks.
  static bool could_reach(Formula formula, double cutoff, const TextsView& queries, size_t query,
                          const TextsView& targets, size_t target) {
    using Words = std::array<uint64_t, search::kSignatureBits / 64>;
    const auto a = std::bit_cast<Words>(queries.summaries<Signature>()[query]);
    const auto b = std::bit_cast<Words>(targets.summaries<Signature>()[target]);
    const DistinctText& one = queries.texts[query];
    const DistinctText& other = targets.texts[target];
    int query_matches = one.length;
    int target_matches = other.length;
    for (size_t i = 0; i < a.size(); ++i) {
      query_matches -= count_ones(a[i] & ~b[i]);
      target_matches -= count_ones(b[i] & ~a[i]);
    }
    return Bound(formula, cutoff, common_head(one.head, other.head))
        .allows(one.length, other.length, std::min(query_matches, target_matches));
  }

  CpuTask& task_;
  const Formula formula_;
  const search::TiledTargets& prepared_;
  const search::SignatureFilter filter_;
  Scorer scorer_;
  search::Survivors survivors_;
  Buffer<double> patch_;
};

std::unique_ptr<search::TaskMatcher> begin_task(CpuTask& task, Formula formula,
                                                const search::TiledTargets& prepared,
                                                std::span<const search::TileBitmaps> bitmaps) {
  return std::make_unique<TaskMatcher>(task, formula, prepared, bitmaps);
}

}  // namespace pgk::jaro_winkler::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pgk::jaro_winkler {

std::unique_ptr<search::CpuMatcher> Measure::cpu_matcher(
    Context& context, const search::TiledTargets& targets) const {
  return std::make_unique<search::SignatureMatcher<Formula>>(context, targets, formula,
                                                             PGK_FOR_THIS_PROCESSOR(begin_task));
}

}  // namespace pgk::jaro_winkler
#endif

// Searches a tile on one core: filters by sketches, then scores what is left.
#include "measures/jaro_winkler/field_scorer.h"
#include "measures/record/measure.h"
#include "runtime/simd.h"
#include "search/cpu/task.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "measures/record/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pgk::record::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using search::kTileTargets;
using search::Tile;

// A tile's sketches of one field, member by member.
struct alignas(64) FieldSketches {
  std::array<uint32_t, kTileTargets> low, high;
  std::array<int32_t, kTileTargets> inverse_length, unseen, initial;
};

// least_loss, for a vector of targets.
template <class Tag>
HWY_INLINE hn::Vec<Tag> least_losses(Tag d, const Sketch& query, const FieldSketches& field,
                                     size_t target, const Weight& weight) {
  const hn::RebindToUnsigned<Tag> du;
  const auto shared = hn::Add(
      hn::PopulationCount(hn::And(hn::Load(du, &field.low[target]), hn::Set(du, query.low))),
      hn::PopulationCount(hn::And(hn::Load(du, &field.high[target]), hn::Set(du, query.high))));
  const auto matches = hn::Add(hn::BitCast(d, shared), hn::Min(hn::Load(d, &field.unseen[target]),
                                                               hn::Set(d, query.unseen)));
  const auto inverses =
      hn::Add(hn::Load(d, &field.inverse_length[target]), hn::Set(d, query.inverse_length));
  const auto bonus = hn::Eq(hn::Load(d, &field.initial[target]), hn::Set(d, query.initial));
  return hn::Mul(
      hn::Sub(hn::Set(d, 2 * Sketch::kOne), hn::Mul(matches, inverses)),
      hn::IfThenElse(bonus, hn::Set(d, weight.coarse_if_bonus), hn::Set(d, weight.coarse)));
}

class TaskMatcher : public search::TaskMatcher {
 public:
  TaskMatcher(search::CpuTask& task, const Rules& rules, const search::PreparedTargets& prepared)
      : task_(task),
        rules_(rules),
        tiles_(prepared.tiles()),
        scorer_(task.context, rules.scoring, prepared.alphabet_size()),
        fields_(task.context.memory, std::min(rules.weights.size(), search::kFilteredFields)) {}

  void match(uint32_t index) override {
    const Tile tile = tiles_[index];
    spread_sketches(tile);
    filter(tile);
    score(tile);
  }

 private:
  void spread_sketches(const Tile& tile) {
    const size_t field_count = rules_.weights.size();
    const Sketch* const sketches =
        task_.targets.summaries<Sketch>() + tile.targets.begin * field_count;
    for (size_t f = 0; f < fields_.size(); ++f) {
      FieldSketches& field = fields_[f];
      for (size_t target = 0; target < tile.targets.size(); ++target) {
        const Sketch& sketch = sketches[target * field_count + f];
        field.low[target] = sketch.low;
        field.high[target] = sketch.high;
        field.inverse_length[target] = sketch.inverse_length;
        field.unseen[target] = sketch.unseen;
        field.initial[target] = sketch.initial;
      }
    }
  }

  void filter(const Tile& tile) {
    const std::span<const Weight> weights = rules_.weights;
    const std::span<const FieldSketches> fields = fields_;
    const hn::CappedTag<int32_t, 16> d;
    survivors_.count = 0;
    for (size_t place = 0; place < task_.count; ++place) {
      const Range range = task_.ranges[place] & tile.targets;
      if (range.empty()) continue;
      const Sketch* const sketches =
          task_.queries.summaries<Sketch>() + (task_.first + place) * weights.size();
      const auto allowance = hn::Set(d, rules_.coarse_allowance(task_.cutoffs[place]));
      search::TargetSet& alive = survivors_.targets[survivors_.count];
      alive = {};
      bool any = false;
      const size_t first = (range.begin - tile.targets.begin) / hn::Lanes(d) * hn::Lanes(d);
      for (size_t target = first; target < range.end - tile.targets.begin; target += hn::Lanes(d)) {
        auto loss = least_losses(d, sketches[0], fields[0], target, weights[0]);
        for (size_t f = 1; f < fields.size(); ++f) {
          loss = hn::Add(loss, least_losses(d, sketches[f], fields[f], target, weights[f]));
          if (hn::AllTrue(d, hn::Gt(loss, allowance))) break;
        }
        const auto passes = hn::Not(hn::Gt(loss, allowance));
        if (hn::AllFalse(d, passes)) continue;
        uint8_t bits[sizeof(uint64_t)] = {};
        hn::StoreMaskBits(d, passes, bits);
        alive.words[target / 64] |= (uint64_t{bits[1]} << 8 | bits[0]) << target % 64;
        any = true;
      }
      if (any) survivors_.places[survivors_.count++] = place;
    }
  }

  HWY_FLATTEN void score(const Tile& tile) {
    const Rules rules = rules_;
    const TextsView queries = task_.queries;
    const TextsView targets = task_.targets;
    search::score_survivors(
        task_, tile, survivors_, [](size_t, std::span<uint32_t> all) { return all; },
        [&](size_t i, uint32_t target, double cutoff) {
          return rules.score(queries, task_.first + survivors_.places[i], targets, target, cutoff,
                             [&](size_t field, Symbols other, double field_cutoff) {
                               return scorer_(queries[field], other, field_cutoff);
                             });
        });
  }

  search::CpuTask& task_;
  const Rules rules_;
  const std::span<const Tile> tiles_;
  jaro_winkler::FieldScorer scorer_;
  const Buffer<FieldSketches> fields_;
  search::Survivors survivors_;
};

std::unique_ptr<search::TaskMatcher> begin_task(search::CpuTask& task, const Rules& rules,
                                                const search::PreparedTargets& prepared) {
  return std::make_unique<TaskMatcher>(task, rules, prepared);
}

}  // namespace pgk::record::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pgk::record {
namespace {

class CpuMatcher : public search::CpuMatcher {
 public:
  CpuMatcher(const Measure& measure, const search::PreparedTargets& prepared)
      : rules_(measure.rules(weights_)), prepared_(prepared) {}

  std::unique_ptr<search::TaskMatcher> begin(search::CpuTask& task) const override {
    return PGK_FOR_THIS_PROCESSOR(begin_task)(task, rules_, prepared_);
  }

 private:
  std::vector<Weight> weights_;
  const Rules rules_;
  const search::PreparedTargets& prepared_;
};

}  // namespace

std::unique_ptr<search::CpuMatcher> Measure::cpu_matcher(
    Context& /*context*/, const search::PreparedTargets& targets) const {
  return std::make_unique<CpuMatcher>(*this, targets);
}

}  // namespace pgk::record
#endif

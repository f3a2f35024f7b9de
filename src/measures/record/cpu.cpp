// Searches a tile on one core: filters by sketches, then scores what is left.
#include "measures/jaro_winkler/patch.h"
#include "measures/record/measure.h"
#include "measures/scorer.h"
#include "runtime/simd.h"
#include "search/cpu/patches.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "measures/record/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pgk::record::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using search::kPatchTargets;
using search::kTileTargets;
using search::Tile;

// A tile's sketches of one field, member by member.
struct alignas(64) FieldSketches {
  std::array<uint32_t, kTileTargets> low, high;
  std::array<int32_t, kTileTargets> inverse_length, length, initial;
};

// The loss of after_loss(), for a vector of targets. A plain field is of Jaro's kind, and has no
// exceptions.
template <bool IsPlain, class Tag>
HWY_INLINE hn::Vec<Tag> least_losses(Tag d, const Sketch& query, const FieldSketches& field,
                                     size_t target, const FieldBound& bound) {
  const hn::RebindToUnsigned<Tag> du;
  const auto lacking =
      hn::Or(hn::AndNot(hn::Load(du, &field.low[target]), hn::Set(du, query.low)),
             hn::AndNot(hn::Load(du, &field.high[target]), hn::Set(du, query.high)));
  const auto paired =
      hn::Min(hn::Sub(hn::Set(d, query.length), hn::BitCast(d, hn::PopulationCount(lacking))),
              hn::Load(d, &field.length[target]));
  const auto own_inverse = hn::Set(d, query.inverse_length);
  const auto inverses = hn::Load(d, &field.inverse_length[target]);
  const auto least_inverse = hn::Min(inverses, own_inverse);
  auto loss = hn::Zero(d);
  if (IsPlain || bound.is_jaro) {
    const auto bonus = hn::Eq(hn::Load(d, &field.initial[target]), hn::Set(d, query.initial));
    loss = hn::Mul(
        hn::Sub(hn::Set(d, 2 * Sketch::kOne), hn::Mul(paired, hn::Add(inverses, own_inverse))),
        hn::IfThenElse(bonus, hn::Set(d, bound.share_if_bonus), hn::Set(d, bound.share)));
  } else {
    loss = hn::Mul(hn::Sub(hn::Set(d, Sketch::kOne), hn::Mul(paired, least_inverse)),
                   hn::Set(d, 3 * bound.share));
  }
  if (IsPlain || !bound.has_exceptions) return loss;
  loss =
      hn::IfThenElse(hn::Gt(loss, hn::Set(d, bound.most_kept)), hn::Set(d, bound.whole_loss), loss);
  return hn::IfThenElse(hn::Eq(least_inverse, hn::Zero(d)), hn::Set(d, bound.loss_if_null), loss);
}

class TaskMatcher : public search::TaskMatcher {
 public:
  TaskMatcher(search::CpuTask& task, const Rules& rules, std::span<const FieldBound> bounds,
              const search::TiledTargets& prepared)
      : task_(task),
        rules_(rules),
        bounds_(bounds),
        tiles_(prepared.tiles()),
        alphabet_size_(prepared.alphabet_size()),
        scorer_(task.context.memory, task.pacer, prepared.alphabet_size()),
        fields_(task.context.memory, bounds.size()) {}

  void match(uint32_t index) override {
    const Tile tile = tiles_[index];
    spread_sketches(tile);
    const auto is_plain = [](const FieldBound& bound) {
      return bound.is_jaro && !bound.has_exceptions;
    };
    std::ranges::all_of(bounds_, is_plain) ? filter<true>(tile) : filter<false>(tile);
    const bool in_patches =
        rules_.extras == Extras() && std::ranges::all_of(rules_.fields, has_patches) &&
        search::are_patches_quicker(tile, survivors_, search::count_pairs(task_, tile, survivors_));
    in_patches ? score_in_patches(tile) : score_one_by_one(tile);
  }

 private:
  static bool has_patches(const FieldRule& field) {
    return std::holds_alternative<jaro_winkler::Formula>(field.formula) && field.pieces.size() == 1;
  }

  void spread_sketches(const Tile& tile) {
    const size_t field_count = task_.targets.field_count;
    const Sketch* const sketches =
        task_.targets.summaries<Sketch>() + tile.targets.begin * field_count;
    for (size_t f = 0; f < fields_.size(); ++f) {
      FieldSketches& field = fields_[f];
      for (size_t target = 0; target < tile.targets.size(); ++target) {
        const Sketch& sketch = sketches[target * field_count + bounds_[f].number];
        field.low[target] = sketch.low;
        field.high[target] = sketch.high;
        field.inverse_length[target] = sketch.inverse_length;
        field.length[target] = sketch.length;
        field.initial[target] = sketch.initial;
      }
    }
  }

  template <bool ArePlain>
  HWY_NOINLINE void filter(const Tile& tile) {
    const std::span<const FieldBound> bounds = bounds_;
    const std::span<const FieldSketches> fields = fields_;
    const hn::CappedTag<int32_t, 16> d;
    survivors_.count = 0;
    for (size_t place = 0; place < task_.count; ++place) {
      const Range range = task_.ranges[place] & tile.targets;
      if (range.empty()) continue;
      const Sketch* const sketches =
          task_.queries.summaries<Sketch>() + (task_.first + place) * task_.queries.field_count;
      const auto allowed =
          hn::Set(d, allowance(rules_, task_.cutoffs[place]) - loss_to_nulls(sketches, bounds));
      search::TargetSet& alive = survivors_.targets[survivors_.count];
      alive = {};
      bool any = false;
      const size_t first = (range.begin - tile.targets.begin) / hn::Lanes(d) * hn::Lanes(d);
      for (size_t target = first; target < range.end - tile.targets.begin; target += hn::Lanes(d)) {
        auto loss =
            least_losses<ArePlain>(d, sketches[bounds[0].number], fields[0], target, bounds[0]);
        for (size_t f = 1; f < fields.size(); ++f) {
          loss = hn::Add(loss, least_losses<ArePlain>(d, sketches[bounds[f].number], fields[f],
                                                      target, bounds[f]));
          if (hn::AllTrue(d, hn::Gt(loss, allowed))) break;
        }
        const auto passes = hn::Not(hn::Gt(loss, allowed));
        if (hn::AllFalse(d, passes)) continue;
        uint8_t bits[sizeof(uint64_t)] = {};
        hn::StoreMaskBits(d, passes, bits);
        alive.words[target / 64] |= (uint64_t{bits[1]} << 8 | bits[0]) << target % 64;
        any = true;
      }
      if (any) survivors_.places[survivors_.count++] = place;
    }
  }

  HWY_NOINLINE HWY_FLATTEN void score_in_patches(const Tile& tile) {
    if (field_patch_.empty()) field_patch_ = {task_.context.memory, task_.count * kPatchTargets};
    search::score_in_patches(task_, tile, survivors_, patch_,
                             [&](std::span<const uint32_t> queries, Range targets, double* sums) {
                               const std::span all(sums, queries.size() * kPatchTargets);
                               std::ranges::fill(all, 0);
                               for (size_t field = 0; field < rules_.fields.size(); ++field)
                                 add_field(field, queries, targets, sums);
                               for (double& sum : all) sum /= rules_.divisor;
                             });
  }

  // To the sums of Rules::score.
  void add_field(size_t field, std::span<const uint32_t> queries, Range targets, double* sums) {
    const Rules rules = rules_;
    const FieldRule rule = rules.fields[field];
    const Piece piece = rules.pieces[rule.pieces.begin];
    jaro_winkler::score_patch(task_.context,
                              {std::get<jaro_winkler::Formula>(rule.formula), alphabet_size_,
                               task_.queries, task_.targets, queries, targets, field},
                              field_patch_.data(), kPatchTargets);
    std::array<double, kPatchTargets> if_null{};
    for (size_t j = 0; j < targets.size(); ++j)
      if_null[j] =
          task_.targets.is_null((targets.begin + j) * rules.fields.size() + field) ? kMissing : 0;
    for (size_t i = 0; i < queries.size(); ++i) {
      const double own =
          task_.queries.is_null(queries[i] * rules.fields.size() + field) ? kMissing : 0;
      const double* const found = &field_patch_[i * kPatchTargets];
      for (size_t j = 0; j < kPatchTargets; ++j) {
        const double gain = found[j] < piece.from ? rule.lowest : piece.gain(found[j]);
        sums[i * kPatchTargets + j] += own + if_null[j] == kMissing ? rule.if_null : gain;
      }
    }
  }

  HWY_NOINLINE HWY_FLATTEN void score_one_by_one(const Tile& tile) {
    const Rules rules = rules_;
    const TextsView queries = task_.queries;
    const TextsView targets = task_.targets;
    search::score_survivors(
        task_, tile, tile.targets, survivors_, search::KeepAll(),
        [&](size_t i, uint32_t target, double cutoff) {
          return rules.score(queries, task_.first + survivors_.places[i], targets, target, cutoff,
                             [&](size_t field, size_t own, Symbols other, double least) {
                               return scorer_.score(rules.fields[field].formula, queries[own],
                                                    other, least);
                             });
        });
  }

  search::CpuTask& task_;
  const Rules rules_;
  const std::span<const FieldBound> bounds_;
  const std::span<const Tile> tiles_;
  const size_t alphabet_size_;
  measures::Scorer scorer_;
  const Buffer<FieldSketches> fields_;
  search::Survivors survivors_;
  Buffer<double> patch_;
  Buffer<double> field_patch_;
};

std::unique_ptr<search::TaskMatcher> begin_task(search::CpuTask& task, const Rules& rules,
                                                std::span<const FieldBound> bounds,
                                                const search::TiledTargets& prepared) {
  return std::make_unique<TaskMatcher>(task, rules, bounds, prepared);
}

}  // namespace pgk::record::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pgk::record {
namespace {

class CpuMatcher : public search::CpuMatcher {
 public:
  CpuMatcher(const Measure& measure, const search::TiledTargets& prepared)
      : rules_(measure.rules), bounds_(measure.bounds(prepared.texts())), prepared_(prepared) {}

  std::unique_ptr<search::TaskMatcher> begin(search::CpuTask& task) const override {
    return PGK_FOR_THIS_PROCESSOR(begin_task)(task, rules_, bounds_, prepared_);
  }

 private:
  const Rules rules_;
  const std::vector<FieldBound> bounds_;
  const search::TiledTargets& prepared_;
};

}  // namespace

std::unique_ptr<search::CpuMatcher> Measure::cpu_matcher(
    Context& /*context*/, const search::TiledTargets& targets) const {
  return std::make_unique<CpuMatcher>(*this, targets);
}

}  // namespace pgk::record
#endif

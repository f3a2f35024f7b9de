// Takes steps on the CPU: gathers listed targets, filters them a field at a time, and scores the
// rest.
#include "measures/record/lists/device.h"
#include "measures/scorer.h"
#include "runtime/fetch_ahead.h"
#include "runtime/parallel.h"
#include "runtime/simd.h"
#include "search/cpu/batches.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "measures/record/lists/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef PGK_LISTS_CPU_ONCE
#define PGK_LISTS_CPU_ONCE
namespace pgk::record::lists {
namespace {

// What one core has for its steps.
struct Worker {
  Worker(Context& context, size_t alphabet_size, std::pmr::vector<search::Pair>& found)
      : pacer([&context] { context.check(); }),
        scorer(context.memory, pacer, alphabet_size),
        found(found) {}

  Pacer pacer;
  measures::Scorer scorer;
  std::pmr::vector<search::Pair>& found;
  Tally tally;
};

}  // namespace
}  // namespace pgk::record::lists
#endif

// There are no explicit vectors here. It is compiled for each target for its bit instructions.
HWY_BEFORE_NAMESPACE();
namespace pgk::record::lists::HWY_NAMESPACE {
namespace {

struct Listed {
  uint32_t target;
  int spare;
};

// Keeps those that the field's sketches do not rule out, without a branch.
HWY_INLINE size_t filter(const Lists& lists, const Step& step, size_t field,
                         std::span<Listed> listed) {
  constexpr size_t kAhead = 24;
  const FieldLosses& losses = lists.losses[field];
  const Sketch query = lists.sketch(lists.queries, step.query, field);
  const Sketch* const sketches = &lists.sketch(lists.targets, 0, field);
  const size_t stride = lists.targets.field_count;
  const int known = step.before.losses[field];
  size_t kept = 0;
  for (size_t i = 0; i < listed.size(); ++i) {
    fetch_ahead(sketches + listed[std::min(i + kAhead, listed.size() - 1)].target * stride);
    Listed one = listed[i];
    one.spare -= std::max(losses.least(query, sketches[one.target * stride]) - known, 0);
    listed[kept] = one;
    kept += one.spare >= 0 ? 1 : 0;
  }
  return kept;
}

HWY_NOINLINE HWY_FLATTEN void score(const Lists& lists, const Step& step,
                                    std::span<const Listed> listed, Worker& worker) {
  worker.tally.scored += listed.size();
  for (const Listed one : listed) {
    const double score = lists.score(
        step, one.target,
        [&](const measures::Formula& formula, size_t own, Symbols other, double cutoff) {
          return worker.scorer.score(formula, lists.queries[own], other, cutoff);
        });
    if (score >= step.cutoff)
      worker.found.push_back({step.query, lists.targets.texts[one.target].entry, score});
  }
}

HWY_NOINLINE HWY_FLATTEN void check(const Lists& lists, const Step& step, std::span<Listed> listed,
                                    Worker& worker) {
  worker.tally.met += listed.size();
  worker.pacer.spend(listed.size());
  for (size_t i = 0; i < lists.losses.size() && !listed.empty(); ++i) {
    const size_t field = lists.filter_order[i];
    if (lists.is_telling(step, field)) listed = listed.first(filter(lists, step, field, listed));
  }
  if (!listed.empty()) score(lists, step, listed, worker);
}

void take_step(const Lists& lists, const Step& step, Worker& worker) {
  constexpr uint32_t kAhead = 8;
  const Lists::Field& field = lists.fields[step.field];
  std::array<Listed, 1024> listed;
  size_t count = 0;
  worker.pacer.spend(step.close.size());
  for (uint32_t at = step.close.begin; at < step.close.end; ++at) {
    const auto value_at = [&](uint32_t ahead) {
      return field.close[std::min(at + ahead, step.close.end - 1)].value;
    };
    fetch_ahead(field.starts + value_at(2 * kAhead));
    fetch_ahead(field.targets + field.starts[value_at(kAhead)]);
    const int spare = Lists::spare_after(step, field.close[at]);
    if (spare < 0) break;
    for (Range list = lists.list_of(step, field.close[at].value); !list.empty();) {
      const size_t taken = std::min<size_t>(list.size(), listed.size() - count);
      for (size_t i = 0; i < taken; ++i) listed[count + i] = {field.targets[list.begin + i], spare};
      list.begin += taken;
      count += taken;
      if (count == listed.size())
        check(lists, step, {listed.data(), std::exchange(count, 0)}, worker);
    }
  }
  check(lists, step, {listed.data(), count}, worker);
}

}  // namespace
}  // namespace pgk::record::lists::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pgk::record::lists {
namespace {

class CpuWalker : public Walker {
 public:
  CpuWalker(Context& context, const Walk& walk, size_t alphabet_size)
      : context_(context), walk_(walk), alphabet_size_(alphabet_size) {}

  void take_steps(std::span<const Step> steps, const TakePairs& take, const Advance& advance,
                  Tally& tally) override {
    constexpr size_t kMostTaskSteps = 512;
    const Buffer<Place> order = in_order_of_lists(steps);
    const size_t grain =
        std::clamp<size_t>(steps.size() / (16 * context_.threads()), 1, kMostTaskSteps);
    std::vector<Task> open;
    for (size_t first = 0; first < steps.size(); first += grain)
      open.push_back({Range::of(first, std::min(first + grain, steps.size())),
                      search::Pairs(&context_.memory)});

    const auto resume = [&](Task& task, search::Waiting& waiting) {
      Worker worker(context_, alphabet_size_, task.found);
      const size_t before = task.places.size();
      for (; !task.places.empty() && waiting < walk_.scan.batch_pairs(); ++task.places.begin) {
        const size_t found = task.found.size();
        if (task.places.size() > 2) fetch_ahead(&steps[order[task.places.begin + 2].step]);
        PGK_FOR_THIS_PROCESSOR(take_step)
        (walk_.lists, steps[order[task.places.begin].step], worker);
        if (task.found.size() > found) waiting += task.found.size() - found;
      }
      std::atomic_ref(tally.met) += worker.tally.met;
      std::atomic_ref(tally.scored) += worker.tally.scored;
      advance(share(before - task.places.size(), steps.size()));
    };
    search::run_in_batches(context_, std::move(open), walk_.scan.batch_pairs(), resume, take);
  }

 private:
  struct Place {
    uint64_t key;
    uint32_t step;
  };
  struct Task {
    Range places;
    search::Pairs found;

    bool is_done() const { return places.empty(); }
  };

  // Queries that have one value read the same targets, which are then in the cache.
  Buffer<Place> in_order_of_lists(std::span<const Step> steps) const {
    Buffer<Place> order = parallel_map(context_, steps.size(), [&](size_t i) {
      return Place{uint64_t{steps[i].field} << 32 | steps[i].close.begin, static_cast<uint32_t>(i)};
    });
    parallel_sort(context_, order, [](const Place& a, const Place& b) { return a.key < b.key; });
    return order;
  }

  Context& context_;
  const Walk& walk_;
  const size_t alphabet_size_;
};

class CpuDevice : public Device {
 public:
  CpuDevice(Context& context, size_t alphabet_size)
      : context_(context), alphabet_size_(alphabet_size) {}

  Speeds speeds() const override {
    const auto cores = static_cast<double>(context_.threads());
    return {host_speedup(context_.threads()), cores, cores, 50e-6};
  }

  std::unique_ptr<search::Scanner> scanner(const FieldMeasure& /*measure*/,
                                           const search::TiledTargets& values) override {
    return values.measure().cpu_scanner(context_, values);
  }

  std::unique_ptr<Walker> begin(const Walk& walk) override {
    return std::make_unique<CpuWalker>(context_, walk, alphabet_size_);
  }

 private:
  Context& context_;
  const size_t alphabet_size_;
};

}  // namespace

std::unique_ptr<Device> cpu_device(Context& context, const search::TiledTargets& targets) {
  return std::make_unique<CpuDevice>(context, targets.alphabet_size());
}

}  // namespace pgk::record::lists
#endif

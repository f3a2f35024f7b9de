// Takes steps on the GPU. One kernel gives each step a warp, and filters its lists. Another scores
// what that lets through, a pair in each thread.
#include "measures/record/lists/close_values.h"
#include "measures/record/planes.cuh"
#include "search/gpu/kernel.cuh"

namespace pgk::record::lists {
namespace {

using search::Pair;

// How far a step has come.
struct Place {
  uint32_t close;    // from its first, in warps' worths
  uint32_t targets;  // of those values' lists
};

struct Survivor {
  uint32_t step;
  uint32_t target;
};

// Zeroed before each turn.
struct Turn {
  unsigned long long start;
  unsigned long long met;
  uint32_t survivors;
  uint32_t pairs;
  uint32_t unfinished;  // steps
};

struct Work {
  std::span<const Step> steps;
  Place* places;
  Turn* turn;
  Survivor* survivors;
  uint32_t enough_survivors;  // each warp may add a warp's worth after that
  Pair* pairs;
};

class StepWarp {
 public:
  __device__ StepWarp(const Lists& lists, const Work& work, uint32_t index)
      : lists_(lists), work_(work), index_(index), step_(work.steps[index]) {}

  __device__ void run() {
    Place place = work_.places[index_];
    if (place.close >= step_.close.size()) return;
    bool goes_on = begin_turn();
    // A bit for each place in the filter's order.
    telling_ =
        __ballot_sync(kAllLanes, lane_index() < lists_.losses.size() &&
                                     lists_.is_telling(step_, lists_.filter_order[lane_index()]));
    while (goes_on && place.close < step_.close.size()) goes_on = filter_lists(place);
    if (lane_index() != 0) return;
    work_.places[index_] = place;
    if (met_ > 0) atomicAdd(&work_.turn->met, met_);
    if (place.close < step_.close.size()) atomicAdd(&work_.turn->unfinished, 1);
  }

 private:
  // The first warp starts the clock, and always gets to work.
  __device__ bool begin_turn() {
    const unsigned long long now = search::nanoseconds();
    unsigned long long start = Relaxed(work_.turn->start).load();
    if (lane_index() == 0 && start == 0) start = atomicCAS(&work_.turn->start, 0, now);
    start = __shfl_sync(kAllLanes, start, 0);
    deadline_ = (start == 0 ? now : start) + search::kGpuTurnNanoseconds;
    const bool full = Relaxed(work_.turn->survivors).load() >= work_.enough_survivors;
    return !__any_sync(kAllLanes, full || (start != 0 && now > deadline_));
  }

  // Each lane opens one list, and then they share out the targets of all. False if it must pause.
  __device__ bool filter_lists(Place& place) {
    const Lists::Field& field = lists_.fields[step_.field];
    Range list{};
    int spare = -1;
    if (const uint32_t at = place.close + lane_index(); at < step_.close.size()) {
      const Close close = field.close[step_.close.begin + at];
      spare = Lists::spare_after(step_, close);
      if (spare >= 0) list = lists_.list_of(step_, close.value);
    }
    uint32_t end = list.size();  // among the targets of all
    for (int shift = 1; shift < kWarp; shift *= 2) {
      const uint32_t before = __shfl_up_sync(kAllLanes, end, shift);
      if (lane_index() >= shift) end += before;
    }
    const uint32_t total = __shfl_sync(kAllLanes, end, kWarp - 1);
    const uint32_t offset = list.begin - (end - list.size());

    bool goes_on = true;
    for (; goes_on && place.targets < total; place.targets += kWarp) {
      const uint32_t own = place.targets + lane_index();
      int owner = 0;
      for (int step = kWarp / 2; step > 0; step /= 2)
        owner += __shfl_sync(kAllLanes, end, owner + step - 1) <= own ? step : 0;
      const uint32_t at = __shfl_sync(kAllLanes, offset, owner) + own;
      const int own_spare = __shfl_sync(kAllLanes, spare, owner);
      const uint32_t target = own < total ? field.targets[at] : 0;
      met_ += std::min<uint32_t>(total - place.targets, +kWarp);
      goes_on = keep(own < total && passes(target, own_spare), target);
    }
    if (place.targets >= total) place = {place.close + kWarp, 0};
    return goes_on;
  }

  __device__ bool passes(uint32_t target, int spare) const {
    for (unsigned rest = telling_; rest != 0 && spare >= 0; rest &= rest - 1) {
      const uint32_t field = lists_.filter_order[__ffs(rest) - 1];
      const int loss = lists_.losses[field].least(
          load_sketch(&lists_.sketch(lists_.queries, step_.query, field)),
          load_sketch(&lists_.sketch(lists_.targets, target, field)));
      spare -= std::max(loss - step_.before.losses[field], 0);
    }
    return spare >= 0;
  }

  // False if it must pause.
  __device__ bool keep(bool survives, uint32_t target) const {
    const unsigned lanes = __ballot_sync(kAllLanes, survives);
    uint32_t start = 0;
    if (lanes != 0) {
      if (lane_index() == 0) start = atomicAdd(&work_.turn->survivors, __popc(lanes));
      start = __shfl_sync(kAllLanes, start, 0);
      if (survives) work_.survivors[start + rank_among(lanes)] = {index_, target};
    }
    return start + __popc(lanes) < work_.enough_survivors &&
           !__any_sync(kAllLanes, search::nanoseconds() > deadline_);
  }

  const Lists& lists_;
  const Work& work_;
  const uint32_t index_;
  const Step& step_;
  unsigned telling_ = 0;
  unsigned long long deadline_ = 0;
  unsigned long long met_ = 0;
};

constexpr int kStepBlockThreads = 128;

__global__ __launch_bounds__(kStepBlockThreads) void filter_steps(
    const __grid_constant__ Lists lists, const __grid_constant__ Work work) {
  const size_t index = thread_index() / kWarp;
  if (index < work.steps.size()) StepWarp(lists, work, index).run();
}

// Of the queries whose longest field is among `lengths`.
template <int Words>
__global__ __launch_bounds__(kStepBlockThreads) void score_survivors(
    const __grid_constant__ Lists lists, const __grid_constant__ Work work, Planes planes,
    Range survivors, Range lengths) {
  if (thread_index() >= survivors.size()) return;
  const Survivor survivor = work.survivors[survivors.begin + thread_index()];
  const Step& step = work.steps[survivor.step];
  if (!lengths.contains(lists.queries.longest_field(step.query))) return;
  const double score =
      lists.score(step, survivor.target,
                  [&](const measures::Formula& formula, size_t own, Symbols other, double cutoff) {
                    return score_field<Words>(formula, lists.queries, planes, own, other, cutoff);
                  });
  if (score >= step.cutoff)
    work.pairs[atomicAdd(&work.turn->pairs, 1)] = {
        step.query, lists.targets.texts[survivor.target].entry, score};
}

constexpr size_t kStepsAtOnce = 256 << 10;
constexpr size_t kEnoughSurvivors = 1 << 20;

size_t most_survivors() { return kEnoughSurvivors + Gpu::resident_threads(); }

// What stays on the GPU from walk to walk.
struct GpuLists {
  GpuLists(Gpu& gpu, const DistinctTexts& all, const Walk& walk)
      : targets(gpu, all, Range::of(0, all.size())),
        rules(gpu, walk.lists.rules),
        losses(gpu.upload(walk.lists.losses)) {
    for (const std::unique_ptr<ListedField>& field : walk.fields) {
      starts.push_back(gpu.upload(std::span(field->values.starts)));
      listed.push_back(gpu.upload(std::span(field->values.targets)));
    }
  }

  DeviceTexts targets;
  DeviceRules rules;
  DeviceArray<FieldLosses> losses;
  std::vector<DeviceArray<uint32_t>> starts;
  std::vector<DeviceArray<uint32_t>> listed;
};

class GpuWalker : public Walker {
 public:
  GpuWalker(Gpu& gpu, const GpuLists& kept, const Walk& walk, size_t alphabet_size)
      : gpu_(gpu),
        scan_(walk.scan),
        queries_(gpu, scan_.queries, scan_.part),
        planes_(gpu, scan_.queries, queries_, alphabet_size),
        lists_{kept.rules.view,        queries_.view, kept.targets.view, kept.losses, {},
               walk.lists.filter_order},
        turn_(gpu.allocate<Turn>(1)),
        survivors_(gpu.allocate<Survivor>(most_survivors())),
        pairs_(gpu.allocate<Pair>(most_survivors())) {
    for (size_t field = 0; field < walk.close.size(); ++field) {
      close_.push_back(gpu.upload(walk.close[field]->all()));
      lists_.fields[field] = {kept.starts[field].data(), kept.listed[field].data(),
                              close_.back().data()};
    }
    gpu.context.for_ranges(scan_.part.size(), kGrain / 4, [&](size_t begin, size_t end) {
      uint32_t longest = 0;
      for (size_t query = scan_.part.begin + begin; query < scan_.part.begin + end; ++query)
        longest = std::max(longest, walk.lists.queries.longest_field(query));
      for (uint32_t seen = 0; seen < longest && !longest_.compare_exchange_weak(seen, longest);) {
      }
    });
  }

  static size_t bytes(const search::Scan& scan) {
    return DevicePlanes::bytes_with_texts(scan.queries, scan.part) +
           kStepsAtOnce * (sizeof(Step) + sizeof(Place)) +
           most_survivors() * (sizeof(Survivor) + sizeof(Pair)) + kMiB;
  }

  void take_steps(std::span<const Step> steps, const TakePairs& take, const Advance& advance,
                  Tally& tally) override {
    gpu_.context.for_ranges_in_order(steps.size(), kStepsAtOnce, [&](size_t begin, size_t end) {
      const auto some = gpu_.upload(steps.subspan(begin, end - begin));
      const auto places = gpu_.allocate<Place>(some.size());
      gpu_.fill(places.view(), 0);
      const Work work{
          some, places.data(), turn_.data(), survivors_.data(), kEnoughSurvivors, pairs_.data()};
      for (size_t unfinished = some.size(); unfinished > 0;) {
        const Turn turn = take_turn(work);
        tally.met += turn.met;
        tally.scored += turn.survivors;
        advance(share(unfinished - turn.unfinished, steps.size()));
        unfinished = turn.unfinished;
        hand_on(pairs_.first(turn.pairs), take);
      }
    });
  }

 private:
  Turn take_turn(const Work& work) {
    gpu_.compute([&](cudaStream_t) {
      gpu_.fill(turn_.view(), 0);
      gpu_.launch<kStepBlockThreads>(filter_steps, work.steps.size() * kWarp, lists_, work);
    });
    const uint32_t survivors = gpu_.read(turn_.data()).survivors;
    for_word_counts([&](auto words, Range lengths) {
      if (lengths.begin > longest_) return;
      // That kernel cannot pause, so it gets no more than it scores in a turn.
      const size_t at_once =
          16 * most_survivors() / (lists_.rules.fields.size() * words() * words()) + 1;
      gpu_.context.for_ranges_in_order(survivors, at_once, [&](size_t begin, size_t end) {
        gpu_.compute([&](cudaStream_t) {
          gpu_.launch<kStepBlockThreads>(score_survivors<words()>, end - begin, lists_, work,
                                         planes_.view, Range::of(begin, end), lengths);
        });
      });
    });
    return gpu_.read(turn_.data());
  }

  void hand_on(std::span<const Pair> pairs, const TakePairs& take) {
    const size_t most = std::max(scan_.batch_pairs(), kGrain);
    if (batch_.size() < std::min(pairs.size(), most))
      batch_ = {gpu_.context.memory, std::min(2 * pairs.size(), most)};
    gpu_.context.for_ranges_in_order(pairs.size(), most, [&](size_t begin, size_t end) {
      gpu_.download(&pairs[begin], batch_.first(end - begin));
      take(batch_.first(end - begin));
    });
  }

  Gpu& gpu_;
  const search::Scan& scan_;
  const DeviceTexts queries_;
  const DevicePlanes planes_;
  std::vector<DeviceArray<Close>> close_;
  Lists lists_;
  const DeviceArray<Turn> turn_;
  const DeviceArray<Survivor> survivors_;
  const DeviceArray<Pair> pairs_;
  std::atomic<uint32_t> longest_ = 0;  // of the queries' fields
  Buffer<Pair> batch_;
};

class GpuDevice : public Device {
 public:
  GpuDevice(Gpu& gpu, const search::TiledTargets& targets) : gpu_(gpu), targets_(targets) {}

  Speeds speeds() const override {
    return {host_speedup(gpu_.context.threads()), kGpuTileSpeedup, kGpuListSpeedup,
            kGpuBeginSeconds};
  }
  uint32_t longest_field() const override { return kMaxBitParallel; }

  // The tiles must still find what they were promised when their scanner was made.
  bool has_room(const search::Scan& scan, size_t bytes) const override {
    const DistinctTexts& texts = targets_.texts();
    const size_t whole = DeviceTexts::bytes(texts, Range::of(0, texts.size()));
    const size_t lists = (texts.size() + 1) * kListedFields * 2 * sizeof(uint32_t);
    return gpu_.room() >= bytes + (kept_ ? 0 : whole + lists) + whole + GpuWalker::bytes(scan) +
                              2 * search::kLeastGpuSearchBytes;
  }

  std::unique_ptr<search::Scanner> scanner(const FieldMeasure& measure,
                                           const search::TiledTargets& values) override {
    return std::visit([&](const auto& own) { return own.gpu_scanner(gpu_, values); }, measure);
  }

  std::unique_ptr<Walker> begin(const Walk& walk) override {
    if (!kept_) kept_.emplace(gpu_, targets_.texts(), walk);
    return std::make_unique<GpuWalker>(gpu_, *kept_, walk, targets_.alphabet_size());
  }

 private:
  Gpu& gpu_;
  const search::TiledTargets& targets_;
  std::optional<GpuLists> kept_;
};

}  // namespace

std::unique_ptr<Device> gpu_device(Gpu& gpu, const search::TiledTargets& targets) {
  return std::make_unique<GpuDevice>(gpu, targets);
}

}  // namespace pgk::record::lists

// The scan on the GPU: fits queries, targets and pairs into the job's memory, and launches turns.
#include <cub/device/device_select.cuh>
#include <optional>
#include <ranges>

#include "runtime/cub.cuh"
#include "search/gpu/launch.cuh"
#include "search/two_passes.h"

namespace pgk::search {

struct GpuTargets {
  DeviceArray<Tile> tiles;
  DeviceTexts texts;
};

namespace {

template <class T>
__global__ void fill_with(std::span<T> array, T value) {
  if (thread_index() < array.size()) array[thread_index()] = value;
}

// Tasks that share queries fill many heaps, most of which a cutoff has since overtaken.
__global__ void drop_overtaken(std::span<Pair> heaps, std::span<const Task> tasks,
                               uint32_t task_queries, uint32_t keep, const double* cutoffs) {
  if (thread_index() >= heaps.size()) return;
  Pair& pair = heaps[thread_index()];
  const size_t heap = thread_index() / keep;
  if (pair.query == kNone) return;
  const double cutoff = cutoffs[tasks[heap / task_queries].queries.begin + heap % task_queries];
  if (pair.score < cutoff && cutoff != kSatisfied) pair = kNoPair;
}

struct IsPair {
  __device__ bool operator()(const Pair& pair) const { return pair.query != kNone; }
};

size_t bytes_of_all(const TiledTargets& targets) {
  return targets.tiles().size_bytes() +
         DeviceTexts::bytes(targets.texts(), Range::of(0, targets.texts().size()));
}

// The end of the longest run from `begin` that fits, which is never empty.
template <class Fits>
uint32_t longest_run(uint32_t begin, uint32_t end, const Fits& fits) {
  const auto ends = std::views::iota(begin + 2, end + 1);
  return begin + 1 + (std::ranges::partition_point(ends, fits) - ends.begin());
}

class GpuScanner : public Scanner {
 public:
  GpuScanner(Gpu& gpu, const TiledTargets& prepared, Launch launch)
      : gpu_(gpu),
        prepared_(prepared),
        kept_(prepared.kept_on_gpu.get()),
        tiles_(kept_ != nullptr ? kept_->tiles : gpu.upload(prepared.tiles())),
        launch_(std::move(launch)),
        turn_(gpu.allocate<Turn>(1)) {
    // Up to half of the memory is for targets.
    if (kept_ != nullptr) targets_ = kept_->texts;
    const size_t target_bytes = kept_ != nullptr ? SIZE_MAX : gpu.room() / 2;
    window_bytes_ = kept_ != nullptr ? 0 : std::min(target_bytes, bytes_of_all(prepared));
    for (uint32_t begin = 0; begin < prepared.tiles().size(); begin = windows_.back().end) {
      windows_.push_back(
          {begin, longest_run(begin, prepared.tiles().size(), [&](uint32_t end) {
             return DeviceTexts::bytes(prepared.texts(), targets_of({begin, end})) <= target_bytes;
           })});
    }
  }

  void warm_up(size_t /*queries*/) override {
    if (!windows_.empty()) hold(windows_.front());
  }

  void scan(const Scan& scan) override {
    // Of the rest, half is for queries and half for pairs.
    const size_t held =
        targets_ && kept_ == nullptr ? DeviceTexts::bytes(prepared_.texts(), targets_->range) : 0;
    const size_t free = gpu_.room() + held;
    query_bytes_ = pair_bytes_ = (free - std::min(free, window_bytes_ + kScratchBytes)) / 2;

    const std::vector<uint32_t> longest = longest_fields(scan);
    const auto occur = [&](Range lengths) {
      return std::ranges::any_of(longest,
                                 [&](uint32_t length) { return lengths.contains(length); });
    };
    Scan part = scan;
    for_word_counts([&](auto words, Range lengths) {
      part.lengths = lengths;
      if (occur(lengths)) scan_with(words(), part);
    });
    if (occur(kLongQueries)) {
      if (!cpu_) cpu_ = prepared_.measure().cpu_scanner(gpu_.context, prepared_);
      part.lengths = kLongQueries;
      cpu_->scan(part);
    }
  }

  uint64_t pairs_scored() const override {
    return pairs_scored_ + (cpu_ ? cpu_->pairs_scored() : 0);
  }
  Preparer preparer() const override { return search::preparer(gpu_); }

 private:
  // For selecting pairs, and what is too small to count.
  static constexpr size_t kScratchBytes = kMiB / 2;

  Range targets_of(Range tiles) const {
    return {prepared_.tiles()[tiles.begin].targets.begin,
            prepared_.tiles()[tiles.end - 1].targets.end};
  }

  TextsView hold(Range window) {
    if (!targets_ || targets_->range.begin != targets_of(window).begin)
      targets_.emplace(gpu_, prepared_.texts(), targets_of(window));
    return targets_->view;
  }

  // The lengths that queries' longest fields have, those past kMaxBitParallel as one.
  std::vector<uint32_t> longest_fields(const Scan& scan) const {
    std::array<std::atomic<bool>, kLongQueries.begin + 1> seen{};
    gpu_.context.for_ranges(scan.part.size(), kGrain, [&](size_t begin, size_t end) {
      for (size_t query = scan.part.begin + begin; query < scan.part.begin + end; ++query) {
        std::atomic<bool>& flag =
            seen[std::min(scan.queries.view().longest_field(query), +kLongQueries.begin)];
        if (!flag) flag = true;
      }
    });
    std::vector<uint32_t> lengths;
    for (uint32_t length = 0; length < seen.size(); ++length) {
      if (seen[length]) lengths.push_back(length);
    }
    return lengths;
  }

  void scan_with(int words, const Scan& scan) {
    const size_t pair_room = pair_bytes_ / sizeof(Pair);
    // A small scan has too few tiles to give each warp 64 queries and one of its own.
    const size_t for_each_warp =
        ceil_div(scan.part.size() * prepared_.tiles().size(), resident_warps());
    const uint32_t task_queries = std::clamp<size_t>(
        std::min({pair_room / std::max(scan.keep, 1U), size_t{scan.part.size()}, for_each_warp}), 1,
        kGpuTaskQueries);
    const Plan plan = plan_tasks(gpu_.context, prepared_, scan, task_queries, kGpuTasks);
    // Without heaps, half of the buffer is for what running warps add after it is full.
    const size_t most_tasks = scan.keep > 0 ? pair_room / (size_t{task_queries} * scan.keep)
                              : pair_room / 2 >= resident_warps() * kWarpOvershoot
                                  ? SIZE_MAX
                                  : pair_room / 2 / kWarpOvershoot;

    const std::span<const Task> tasks = plan.tasks;
    for (uint32_t begin = 0, end = 0; begin < tasks.size(); begin = end) {
      end = longest_run(begin, tasks.size(), [&](uint32_t last) {
        const Range queries{tasks[begin].queries.begin, tasks[last - 1].queries.end};
        const size_t task_bytes = (last - begin) * (2 * sizeof(Task) + sizeof(Cursor));
        return last - begin <= most_tasks &&
               DevicePlanes::bytes_with_texts(scan.queries, queries) + task_bytes <= query_bytes_;
      });
      scan_band(words, scan, plan, tasks.subspan(begin, end - begin), task_queries);
    }
  }

  static size_t resident_warps() { return Gpu::resident_threads() / kWarp; }

  void scan_band(int words, const Scan& scan, const Plan& plan, std::span<const Task> tasks,
                 uint32_t task_queries) {
    const Range band{tasks.front().queries.begin, tasks.back().queries.end};
    const DeviceTexts queries(gpu_, scan.queries, band);
    const DevicePlanes planes(gpu_, scan.queries, queries, prepared_.alphabet_size());
    const auto ranges = gpu_.upload(scan.ranges.subspan(band.begin, band.size()));
    const std::span<double> band_cutoffs = scan.cutoffs.subspan(band.begin, band.size());
    const auto cutoffs = gpu_.upload(band_cutoffs);
    const size_t enough_pairs = std::min(
        {4 * kPairBatch, pair_bytes_ / sizeof(Pair) / 2, band.size() * prepared_.texts().size()});
    const auto pairs = gpu_.allocate<Pair>(
        scan.keep > 0 ? tasks.size() * task_queries * scan.keep
                      : enough_pairs + std::min(tasks.size(), resident_warps()) * kWarpOvershoot);
    if (scan.keep > 0) {
      gpu_.compute(
          [&](cudaStream_t) { gpu_.launch(fill_with<Pair>, pairs.size(), pairs.view(), kNoPair); });
    }

    ScanArguments arguments{.queries = queries.view,
                            .planes = planes.view,
                            .tiles = tiles_.data(),
                            .ranges = ranges.data() - band.begin,
                            .lengths = scan.lengths,
                            .prefixes = scan.prefixes,
                            .cutoffs = cutoffs.data() - band.begin,
                            .turn = turn_.data(),
                            .pairs = pairs.data(),
                            .keep = scan.keep,
                            .first_found = scan.first_found,
                            .task_queries = task_queries,
                            .enough_pairs = static_cast<uint32_t>(enough_pairs)};
    for (const Range window : windows_) scan_window(words, scan, plan, tasks, window, arguments);
    if (scan.keep == 0) return;
    const auto device_tasks = gpu_.upload(tasks);
    gpu_.compute([&](cudaStream_t) {
      gpu_.launch(drop_overtaken, pairs.size(), pairs.view(), device_tasks.view(), task_queries,
                  scan.keep, arguments.cutoffs);
    });
    hand_on_heaps(scan, pairs);
    gpu_.download(cutoffs.data(), band_cutoffs);
  }

  void hand_on_heaps(const Scan& scan, std::span<Pair> heaps) {
    const auto count = gpu_.allocate<int>(1);
    // The other half of the room is for CUB's scratch.
    const size_t room = std::clamp<size_t>(gpu_.room() / 2 / sizeof(Pair), 1, 4 * kPairBatch);
    const auto selected = gpu_.allocate<Pair>(std::min(heaps.size(), room));
    gpu_.context.for_ranges_in_order(heaps.size(), room, [&](size_t begin, size_t end) {
      run_cub(gpu_, [&](void* scratch, size_t& bytes, cudaStream_t stream) {
        return cub::DeviceSelect::If(scratch, bytes, &heaps[begin], selected.data(), count.data(),
                                     static_cast<int>(end - begin), IsPair(), stream);
      });
      hand_on(scan, selected.first(gpu_.read(count.data())));
    });
  }

  void scan_window(int words, const Scan& scan, const Plan& plan, std::span<const Task> tasks,
                   Range window, ScanArguments arguments) {
    std::vector<Task> clipped(tasks.size());
    std::ranges::transform(tasks, clipped.begin(),
                           [&](const Task& task) { return task.within(window); });
    if (std::ranges::all_of(clipped, [](const Task& task) { return task.tiles.empty(); })) return;
    const auto device_tasks = gpu_.upload(std::span(clipped));
    const auto cursors = gpu_.allocate<Cursor>(tasks.size());
    gpu_.fill(cursors.view(), 0);
    arguments.targets = hold(window);
    arguments.tasks = device_tasks;
    arguments.cursors = cursors.data();

    for (Turn turn{.paused = 1}; turn.paused != 0;) {
      gpu_.compute([&](cudaStream_t) {
        gpu_.fill(turn_.view(), 0);
        launch_(words, arguments);
      });
      turn = gpu_.read(turn_.data());
      pairs_scored_ += turn.scored;
      scan.advance(plan.share_per_visit * static_cast<double>(turn.visits));
      hand_on(scan, {arguments.pairs, turn.pairs});
    }
  }

  void hand_on(const Scan& scan, std::span<const Pair> pairs) {
    const size_t most = std::max(scan.batch_pairs(), kGrain);
    if (batch_.size() < std::min(pairs.size(), most))
      batch_ = {gpu_.context.memory, std::min(2 * pairs.size(), most)};
    gpu_.context.for_ranges_in_order(pairs.size(), most, [&](size_t begin, size_t end) {
      const std::span<Pair> batch = batch_.first(end - begin);
      gpu_.download(&pairs[begin], batch);
      scan.consume(batch);
    });
  }

  Gpu& gpu_;
  const TiledTargets& prepared_;
  const GpuTargets* const kept_;
  const DeviceArray<Tile> tiles_;
  const Launch launch_;
  const DeviceArray<Turn> turn_;
  size_t window_bytes_;
  size_t query_bytes_ = 0;
  size_t pair_bytes_ = 0;
  std::vector<Range> windows_;  // of tiles
  std::optional<DeviceTexts> targets_;
  uint64_t pairs_scored_ = 0;
  Buffer<Pair> batch_;
  std::unique_ptr<Scanner> cpu_;
};

}  // namespace

void keep_on_gpu(Gpu& gpu, TiledTargets& targets) {
  auto kept = std::make_shared<GpuTargets>(GpuTargets{
      gpu.upload(targets.tiles()), {gpu, targets.texts(), Range::of(0, targets.texts().size())}});
  gpu.compute([](cudaStream_t) {});  // other streams will read them
  targets.kept_on_gpu = std::move(kept);
}

size_t gpu_bytes_to_keep(const TiledTargets& targets) { return bytes_of_all(targets); }

std::unique_ptr<Scanner> launching_scanner(Gpu& gpu, const TiledTargets& targets, Launch launch) {
  return in_two_passes(
      gpu.context, targets,
      {gpu_two_pass_pairs, true,
       // Both orders must fit whole, and leave as much again for the scans.
       [&] { return gpu.room() >= 3 * bytes_of_all(targets) + kLeastGpuSearchBytes; },
       [&gpu, launch = std::move(launch)](const TiledTargets& tiled) {
         return std::make_unique<GpuScanner>(gpu, tiled, launch);
       }});
}

}  // namespace pgk::search

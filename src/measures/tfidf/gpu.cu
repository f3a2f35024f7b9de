// The scan on the GPU: takes the queries in bands that fit the job's memory, and launches turns.
// The CPU takes those that the kernel does not suit, and all if the lists do not fit.
#include <ranges>

#include "measures/tfidf/cpu.h"
#include "measures/tfidf/kernel.cuh"
#include "measures/tfidf/measure.h"
#include "runtime/parallel.h"

namespace pgk::tfidf {
namespace {

using search::Pair;
using search::Scan;

constexpr int kResidentBlocks = 4;

__global__ __launch_bounds__(kBlockThreads, kResidentBlocks) void search_lists(
    const __grid_constant__ Arguments arguments) {
  __shared__ BlockMemory memory;
  BlockSearch(arguments, memory).run();
}

std::vector<uint32_t> cut_windows(const Lists& lists) {
  std::vector<uint32_t> ends;
  uint32_t begin = 0;
  size_t trigrams = 0;
  for (uint32_t place = 0; place < lists.targets.size(); ++place) {
    trigrams += lists.targets[place].trigrams.size();
    if (place + 1 - begin < kGpuWindow && trigrams < kGpuWindowTrigrams) continue;
    ends.push_back(begin = place + 1);
    trigrams = 0;
  }
  ends.push_back(lists.targets.size());
  return ends;
}

struct DeviceLists {
  DeviceLists(Gpu& gpu, const Lists& lists)
      : targets(gpu.upload<Target>(lists.targets)),
        norms(gpu.upload<float>(lists.norms)),
        ranks(gpu.upload<uint32_t>(lists.ranks)),
        masses(gpu.upload<uint32_t>(lists.masses)),
        starts(gpu.upload<uint32_t>(lists.starts)),
        places(gpu.upload<uint32_t>(lists.places)),
        window_ends(gpu.upload<const uint32_t>(cut_windows(lists))) {}

  static size_t bytes(const Lists& lists) {
    return lists.targets.size_bytes() + lists.norms.size_bytes() + lists.ranks.size_bytes() +
           lists.masses.size_bytes() + lists.starts.size_bytes() + lists.places.size_bytes();
  }

  ListsView view() const {
    return {targets.data(), norms.data(),  ranks.data(),
            masses.data(),  starts.data(), places.data()};
  }

  DeviceArray<Target> targets;
  DeviceArray<float> norms;
  DeviceArray<uint32_t> ranks;
  DeviceArray<uint32_t> masses;
  DeviceArray<uint32_t> starts;
  DeviceArray<uint32_t> places;
  DeviceArray<uint32_t> window_ends;
};

class GpuScanner : public search::Scanner {
 public:
  GpuScanner(Gpu& gpu, std::unique_ptr<CpuScanner> cpu)
      : gpu_(gpu),
        context_(gpu.context),
        cpu_(std::move(cpu)),
        lists_(gpu, cpu_->lists()),
        turn_(gpu.allocate<search::Turn>(1)),
        reserved_(gpu.allocate<uint32_t>(1)) {}

  // Besides the lists: for the longest query, and for pairs.
  static constexpr size_t kLeastBytes = 2 * kMiB;

  void scan(const Scan& scan) override {
    if (scan.keep > kMostGpuKeep) return cpu_->scan(scan);
    const auto bytes_of = [&](Range band) {
      return band.size() * (sizeof(GpuQuery) + scan.keep * sizeof(Pair)) +
             letters_of(scan, band).size() * sizeof(uint32_t);
    };
    // Half of the GPU's room is for the buffer of pairs.
    const size_t wanted = std::min(bytes_of(scan.part), gpu_.room() / 2);
    const size_t room = std::max(context_.memory.room(wanted), kLeastBytes / 4);
    std::pmr::vector<uint32_t> for_cpu(&context_.memory);
    for (uint32_t begin = scan.part.begin; begin < scan.part.end;) {
      const auto ends = std::views::iota(begin + 1, scan.part.end + 1);
      const auto fits = [&](uint32_t end) { return bytes_of({begin, end}) <= room; };
      const uint32_t count = std::ranges::partition_point(ends, fits) - ends.begin();
      count == 0 ? for_cpu.push_back(begin) : scan_band(scan, {begin, begin + count}, for_cpu);
      begin += std::max(count, 1U);
    }
    cpu_->scan(scan, for_cpu);
  }

  uint64_t pairs_scored() const override { return pairs_scored_ + cpu_->pairs_scored(); }

 private:
  static Range letters_of(const Scan& scan, Range band) {
    return {scan.queries.fields[band.begin].offset, scan.queries.fields[band.end].offset};
  }

  // Those for the CPU get no places.
  Buffer<GpuQuery> read_queries(const Scan& scan, Range band, std::span<uint32_t> ranks) const {
    const Lists& lists = cpu_->lists();
    Buffer<GpuQuery> queries(context_.memory, band.size());
    const size_t grain = grain_for(band.size(), 16 * ranks.size());
    context_.for_ranges(band.size(), grain, [&](size_t begin, size_t end) {
      std::vector<Trigram> strangers;
      for (uint32_t query = band.begin + begin; query < band.begin + end; ++query) {
        const Symbols text = scan.queries.view()[query];
        const double cutoff = scan.cutoffs[query];
        const Range places = lists.places_of(scan.ranges[query]);
        // Each target makes a pair at 0, and no list says so.
        const bool wants_all = cutoff <= 0 && scan.keep == 0;
        if (text.size() > 4 * kMostGpuLists || places.size() <= kFewTargets || wants_all) continue;
        const uint32_t first = letters_of(scan, {band.begin, query}).size();
        const Query read = lists.read_query(text, ranks.data() + first, strangers);
        if (read.size == 0 || read.size > kMostGpuLists || !lists.serves(read, places)) continue;
        queries[query - band.begin] = {.query = read,
                                       .first_rank = first,
                                       .entry = scan.queries.texts[query].entry,
                                       .texts = scan.ranges[query],
                                       .places = places,
                                       .cutoff = cutoff};
      }
    });
    return queries;
  }

  void scan_band(const Scan& scan, Range band, std::pmr::vector<uint32_t>& for_cpu) {
    const Buffer<uint32_t> ranks(context_.memory, letters_of(scan, band).size());
    const Buffer<GpuQuery> queries = read_queries(scan, band, ranks);
    const auto device_ranks = gpu_.upload<uint32_t>(ranks);
    const auto device_queries = gpu_.upload<GpuQuery>(queries);
    const size_t buffer_size = std::min({std::max(scan.batch_pairs(), kGrain),
                                         band.size() * cpu_->lists().targets.size() + kBlockThreads,
                                         gpu_.room() / sizeof(Pair)});
    const auto pairs =
        gpu_.allocate<Pair>(scan.keep > 0 ? size_t{band.size()} * scan.keep : buffer_size);
    const Arguments arguments{.lists = lists_.view(),
                              .window_ends = lists_.window_ends,
                              .queries = device_queries,
                              .ranks = device_ranks.data(),
                              .pairs = pairs,
                              .keep = scan.keep,
                              .first_found = scan.first_found,
                              .turn = turn_.data(),
                              .reserved = reserved_.data()};
    for (search::Turn turn{.paused = 1}; turn.paused != 0;) {
      gpu_.compute([&](cudaStream_t) {
        gpu_.fill(turn_.view(), 0);
        gpu_.fill(reserved_.view(), 0);
        gpu_.launch(search_lists, size_t{band.size()} * kBlockThreads, arguments);
      });
      turn = gpu_.read(turn_.data());
      pairs_scored_ += turn.scored;
      scan.advance(share(turn.visits, scan.part.size()));
      if (turn.pairs > 0) scan.consume(download(pairs.first(turn.pairs)));
    }

    const Buffer<Pair> heaps = download(pairs.first(size_t{band.size()} * scan.keep));
    size_t kept = 0;
    for (uint32_t i = 0; i < band.size(); ++i) {
      const std::span<Pair> heap = heaps.subspan(size_t{i} * scan.keep, scan.keep);
      double& cutoff = scan.cutoffs[band.begin + i];
      // Too few share anything with it, so its lists are short, and the CPU knows who ties at 0.
      if (queries[i].places.empty() || (cutoff <= 0 && heap.front().query == kNone)) {
        for_cpu.push_back(band.begin + i);
        continue;
      }
      if (!heap.empty() && heap.front().query != kNone)
        cutoff = scan.first_found ? search::kSatisfied : heap.front().score;
      for (const Pair& pair : heap) {
        if (pair.query != kNone) heaps[kept++] = pair;
      }
      if (i % 1024 == 0) context_.check();
    }
    if (kept > 0) scan.consume(heaps.first(kept));
  }

  Buffer<Pair> download(std::span<const Pair> pairs) const {
    Buffer<Pair> copy(context_.memory, pairs.size());
    gpu_.download<Pair>(pairs.data(), copy);
    return copy;
  }

  Gpu& gpu_;
  Context& context_;
  const std::unique_ptr<CpuScanner> cpu_;
  const DeviceLists lists_;
  const DeviceArray<search::Turn> turn_;
  const DeviceArray<uint32_t> reserved_;
  uint64_t pairs_scored_ = 0;
};

}  // namespace

std::unique_ptr<search::Scanner> Measure::gpu_scanner(Gpu& gpu,
                                                      const search::TiledTargets& targets) const {
  auto cpu = std::make_unique<CpuScanner>(gpu.context, weights, targets);
  if (!targets.is_filtered() ||
      DeviceLists::bytes(cpu->lists()) + GpuScanner::kLeastBytes > gpu.room())
    return cpu;
  return std::make_unique<GpuScanner>(gpu, std::move(cpu));
}

}  // namespace pgk::tfidf

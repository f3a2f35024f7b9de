#include "search/estimate.h"

#include "runtime/column_copy.h"
#include "search/clusters.h"
#include "text/gpu_memory.h"

namespace pgk::search {
namespace {

// Of a scan, over one core.
constexpr double kGpuSpeedup = 500;

// The share of all pairs whose blocks are equal, by a sample of each side.
double share_in_one_block(const Column& queries, const Column& targets) {
  constexpr size_t kSample = 512;
  if (queries.size() * targets.size() < kSample * kSample) return 1;
  const auto sampled = [](const Column& keys, size_t draw) {
    return ByteKeys::hash(ByteKeys{keys}.key((scramble(draw + 1) >> 32) % keys.size()), 0);
  };
  boost::unordered_flat_map<uint64_t, size_t> counts;
  for (size_t draw = 0; draw < kSample; ++draw) ++counts[sampled(targets, draw)];
  size_t equal = 1;
  for (size_t draw = kSample; draw < 2 * kSample; ++draw) equal += counts[sampled(queries, draw)];
  return std::min(share(equal, kSample * kSample), 1.0);
}

size_t host_bytes(const Side& side) {
  return prepared_bytes(side.size(), side.field_count, side.texts.bytes.size());
}

// The most that any `run` entries take.
size_t gpu_bytes(const Measure& measure, const Side& side, size_t run = SIZE_MAX) {
  size_t symbols = side.texts.bytes.size();
  if (run < side.size())
    symbols = std::min(symbols, run * side.field_count * (longest_value(side.texts) + 1));
  return gpu_texts_bytes(std::min(run, side.size()), side.field_count,
                         measure.traits().summary_size, symbols);
}

// Targets get half of a search's memory and queries a quarter, but no tile or task can be divided.
size_t least_gpu_bytes(const Measure& measure, const Side& queries, const Side& targets) {
  constexpr size_t kOptionBytesPerField = 256;
  const size_t tiles = 2 * ceil_div(targets.size(), kFewestTileTargets);
  return tiles * sizeof(Tile) + targets.field_count * kOptionBytesPerField +
         std::max({kLeastGpuSearchBytes, 2 * gpu_bytes(measure, targets, kTileTargets) + kMiB,
                   4 * gpu_bytes(measure, queries, kGpuTaskQueries) + kMiB});
}

double seconds_in_tiles(const Measure& measure, Shape queries, Shape targets, double compared,
                        double cutoff, uint32_t k, bool is_filtered) {
  const double targets_each = std::max(compared * targets.entries, 1.0);
  const Costs costs =
      measure.costs({cutoff, std::max(targets_each / k, 1.0),
                     std::max((queries.text_size() + targets.text_size()) / 2, 0.2)});
  // Few targets make tiles of mixed lengths and heads, whose bounds are loose.
  const double passed = is_filtered ? std::min(1.0, costs.passed + 40 / targets_each) : 1;
  return queries.entries * targets_each * (costs.filtering + passed * costs.scoring);
}

// The list of queries, the smallest round, and the result. A session asks for more as it goes.
void add_session(Estimate& estimate, const Batch& batch, size_t targets, size_t all_queries) {
  const size_t count = batch.queries.size();
  const size_t depth = batch.k < targets ? batch.k : 0;
  const size_t kept = std::min(count * depth, std::max({kKeptPairs, count, depth}));
  const size_t all = host_bytes(batch.queries) + kept * kBytesPerKeptPair;
  const size_t one =
      host_bytes(batch.queries) / std::max<size_t>(count, 1) + depth * kBytesPerKeptPair;
  estimate.memory.least = estimate.memory.most +=
      2 * count * sizeof(Entry) + std::min(all, std::max(one, kSmallestRoundBytes));
  estimate.gpu_memory.least += 4 * depth * sizeof(Pair);
  estimate.gpu_memory.most += 4 * kept * sizeof(Pair);

  const auto pairs_each = static_cast<double>(depth > 0 ? depth : targets);
  estimate.result_bytes =
      row_result_bytes(static_cast<double>(all_queries) * pairs_each, sizeof(Pair));
  // So that a slot, which is a quarter of this, holds a scan's pairs, and the next scan can begin.
  if (all_queries > kScanQueries) estimate.result_bytes = 4 * (2 * kScanQueries * sizeof(Pair));
}

// `batches` like this one, of whose pairs `compared` are compared. Memory is for the targets, a
// scan's spare pairs, and nothing that the caller keeps.
Estimate estimate_scans(const Measure& measure, const Side& targets, const Batch& batch,
                        double batches, double compared) {
  Shape queries(batch.queries);
  queries.entries *= batches;
  queries.bytes *= batches;
  const double preparing = seconds_to_prepare(queries, Shape(targets));
  const double scanning =
      seconds_to_scan(measure, queries, Shape(targets), compared, batch.cutoff, batch.k);
  const double uploaded = batches * static_cast<double>(gpu_bytes(measure, batch.queries)) +
                          static_cast<double>(gpu_bytes(measure, targets));
  const size_t spare_pairs = useful_spare_pairs(batch.queries.size(), targets.size());
  const size_t memory = host_bytes(targets) + measure.scanner_bytes(targets) +
                        std::min(spare_pairs * kBytesPerSparePair, 32 * kMiB) + kMiB;
  const size_t least = least_gpu_bytes(measure, batch.queries, targets);
  return {
      .cpu_seconds = preparing + scanning,
      .gpu_seconds = 4 * kGpuCallSeconds + scanning / kGpuSpeedup + uploaded / kBusBytesPerSecond,
      .gpu_host_seconds = preparing + uploaded / kCopyBytesPerSecond,
      .memory = {memory, memory},
      .gpu_memory = {least,
                     std::max(least, static_cast<size_t>(2 * uploaded) + kAmpleGpuSearchBytes)}};
}

}  // namespace

double seconds_to_prepare(Shape queries, Shape targets) {
  const bool arranged = !too_small_to_arrange(static_cast<size_t>(queries.entries),
                                              static_cast<size_t>(targets.entries));
  const auto work = [](Shape side) { return side.entries * (0.5 + side.text_size() / 2); };
  return 5e-6 + (arranged ? 350e-9 : 60e-9) * (work(queries) + work(targets));
}

double seconds_to_scan(const Measure& measure, Shape queries, Shape targets, double compared,
                       double cutoff, uint32_t k) {
  const bool is_filtered = !too_small_to_arrange(static_cast<size_t>(queries.entries),
                                                 static_cast<size_t>(targets.entries));
  return seconds_in_tiles(measure, queries, targets, compared, cutoff, k, is_filtered);
}

Estimate estimate_session(const Measure& measure, const Side& targets, const Batch& batch,
                          size_t expected_queries) {
  const size_t count = batch.queries.size();
  Estimate estimate =
      estimate_scans(measure, targets, batch, std::max(share(expected_queries, count), 1.0),
                     share_in_one_block(batch.queries.blocks, targets.blocks));
  add_session(estimate, batch, targets.size(), std::max(count, expected_queries));
  return estimate;
}

Estimate estimate_resident_session(const Measure& measure, Shape targets, double compared,
                                   bool are_on_gpu, const Batch& batch) {
  const uint32_t field_count = batch.queries.field_count;
  const auto entries = static_cast<size_t>(targets.entries);
  Estimate estimate = estimate_scans(measure, {.field_count = field_count}, batch, 1, 1);
  const double scanning = seconds_in_tiles(measure, Shape(batch.queries), targets, compared,
                                           batch.cutoff, batch.k, true);
  estimate.cpu_seconds += scanning;
  estimate.gpu_seconds += scanning / kGpuSpeedup;
  if (!are_on_gpu) {
    const size_t uploaded =
        prepared_bytes(entries, field_count, static_cast<size_t>(targets.bytes));
    estimate.gpu_seconds += static_cast<double>(uploaded) / kBusBytesPerSecond;
    estimate.gpu_memory.most += 2 * uploaded;
  }
  add_session(estimate, batch, entries, batch.queries.size());
  return estimate;
}

Estimate estimate_shared_session(const Measure& measure, const Side& targets, const Batch& batch) {
  return estimate_resident_session(measure, Shape(targets),
                                   share_in_one_block(batch.queries.blocks, targets.blocks), true,
                                   batch);
}

Estimate estimate_clusters(const Measure& measure, const Side& side, double cutoff) {
  Estimate estimate = estimate_scans(measure, side, {side, cutoff}, 1,
                                     share_in_one_block(side.blocks, side.blocks) / 2);
  // Components and their sizes, and the texts in a second order.
  estimate.memory.least = estimate.memory.most +=
      side.size() * (64 + side.field_count * (sizeof(Field) + measure.traits().summary_size)) +
      side.texts.bytes.size() * sizeof(Symbol);
  estimate.result_bytes = row_result_bytes(static_cast<double>(side.size()), sizeof(Membership));
  return estimate;
}

}  // namespace pgk::search

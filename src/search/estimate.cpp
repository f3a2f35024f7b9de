// What the jobs cost.
#include <cmath>

#include "runtime/keys.h"
#include "search/jobs.h"
#include "search/targets.h"
#include "text/gpu_memory.h"

namespace pgk::jaro_winkler {
namespace {

// Each round reads the whole right side, so smaller ones would take too long.
constexpr size_t kSmallestRoundBytes = 2 * kMiB;

// The sizes that costs follow.
struct Shape {
  Shape(const Comparison& comparison, const Side& side)
      : slices(side.texts.slices),
        field_count(comparison.field_count()),
        entries(comparison.size(side)),
        bytes(side.texts.bytes.size()) {}

  double count() const { return static_cast<double>(entries); }
  // Relative to a person's name.
  double text_size() const { return static_cast<double>(bytes) / std::max(count(), 1.0) / 20; }
  size_t memory() const { return prepared_bytes(entries, field_count, bytes); }
  size_t gpu_memory() const { return gpu_texts_bytes(entries, field_count, bytes); }
  // The most that any `run` entries take.
  size_t gpu_memory(size_t run) const {
    uint32_t longest = 0;
    for (const Slice& slice : slices) longest = std::max(longest, slice.size + 1);  // NULL is 0
    run = std::min(run, entries);
    return gpu_texts_bytes(run, field_count, std::min(bytes, run * field_count * longest));
  }

  std::span<const Slice> slices;
  size_t field_count;
  size_t entries;
  size_t bytes;
};

double seconds_to_prepare(const Shape& left, const Shape& right) {
  const double each = too_small_to_index(left.entries, right.entries) ? 60e-9 : 350e-9;
  return 5e-6 + each * (left.count() * (0.5 + left.text_size() / 2) +
                        right.count() * (0.5 + right.text_size() / 2));
}

// The share of all pairs whose blocks are equal, by a sample of each side.
double share_in_one_block(const Comparison& comparison) {
  constexpr size_t kSample = 512;
  const Column& right = comparison.right.blocks;
  const Column& left = comparison.left.blocks.size() > 0 ? comparison.left.blocks : right;
  if (!comparison.blocked || left.size() * right.size() < kSample * kSample) return 1;
  const auto sampled = [](const Column& keys, size_t draw) {
    return ByteKeys::hash(ByteKeys{keys}.key((scramble(draw + 1) >> 32) % keys.size()), 0);
  };
  boost::unordered_flat_map<uint64_t, size_t> counts;
  for (size_t draw = 0; draw < kSample; ++draw) ++counts[sampled(right, draw)];
  size_t equal = 1;
  for (size_t draw = kSample; draw < 2 * kSample; ++draw) equal += counts[sampled(left, draw)];
  return std::min(share(equal, kSample * kSample), 1.0);
}

// Targets get half of a search's memory and queries a quarter, but no tile or task can be divided.
size_t least_gpu_memory(const Shape& left, const Shape& right) {
  const size_t tiles = 2 * ceil_div(right.entries, kFewestTileTargets);
  return tiles * sizeof(Tile) + right.field_count * sizeof(Weight) +
         std::max({kLeastGpuSearchBytes, 2 * right.gpu_memory(kTileTargets) + kMiB,
                   4 * left.gpu_memory(kGpuTaskQueries) + kMiB});
}

// Costs of a search whose cutoff is about `cutoff`.
Estimate estimate_search(const Comparison& comparison, const Shape& left, double pairs,
                         double cutoff) {
  const Shape right(comparison, comparison.right);
  const double size = std::max((left.text_size() + right.text_size()) / 2, 0.2);
  // The filter passes ten times more pairs for each 0.05 that the cutoff is lower, and more of
  // longer texts. Small sides have tiles of mixed lengths and heads, whose bounds are loose.
  const double compared = share_in_one_block(comparison);
  const double passed = too_small_to_index(left.entries, right.entries)
                            ? 1
                            : std::min(1.0, std::pow(10, (0.75 - cutoff) * 20) * size * size +
                                                40 / (compared * right.count()));
  const double filter = comparison.weights.empty() ? 0.03e-9 : 1e-9;
  const double scoring = compared * pairs * (filter + passed * 30e-9 * size);
  const double preparing = seconds_to_prepare(left, right);
  const size_t uploaded = left.gpu_memory() + right.gpu_memory();
  const size_t least = least_gpu_memory(left, right);
  return {.cpu_seconds = preparing + scoring,
          .gpu_seconds = 4 * kGpuCallSeconds + scoring / 500 +
                         static_cast<double>(uploaded) / kBusBytesPerSecond,
          .gpu_host_seconds = preparing + static_cast<double>(uploaded) / kCopyBytesPerSecond,
          .memory = {search_bytes(comparison), search_bytes(comparison)},
          .gpu_memory = {least, std::max(least, 2 * uploaded + kAmpleGpuSearchBytes)},
          .result_bytes = row_result_bytes(pairs, sizeof(Pair))};
}

// Adds the left side, which is taken in rounds, and `kept` pairs of `depth` an entry.
void add_queries(Estimate& estimate, const Shape& left, size_t depth, size_t kept) {
  const size_t all = left.memory() + kept * kBytesPerKeptPair;
  const size_t one = left.memory() / std::max<size_t>(left.entries, 1) + depth * kBytesPerKeptPair;
  estimate.memory.least += std::min(all, std::max(one, kSmallestRoundBytes));
  estimate.memory.most += all;
}

}  // namespace

Estimate MatrixJob::estimate() const {
  const Shape left(comparison, comparison.left);
  const Shape right(comparison, comparison.right);
  const size_t cells = left.entries * right.entries;
  const size_t band = std::min(cells, std::max(kBandCells, right.entries)) * sizeof(float);
  const size_t memory = left.memory() + right.memory() + band + kMiB;
  const size_t resident = left.gpu_memory() + right.gpu_memory() + 4 * kMiB;

  const double preparing = seconds_to_prepare(left, right);
  const double scoring = static_cast<double>(cells) * 6e-9 * std::max(left.text_size(), 0.5) *
                         std::clamp(right.text_size(), 0.5, 8.0);
  const auto moved = static_cast<double>(resident - 4 * kMiB + cells * sizeof(float));
  return {.cpu_seconds = preparing + scoring,
          .gpu_seconds = 2 * kGpuCallSeconds + scoring / 200 + moved / kBusBytesPerSecond,
          .gpu_host_seconds = preparing + moved / kCopyBytesPerSecond,
          .memory = {memory, memory},
          .gpu_memory = {resident + 2 * right.entries * sizeof(float),
                         resident + 2 * sizeof(float) *
                                        std::min(cells, std::max(kGpuBandCells, right.entries))},
          .result_bytes = cells * sizeof(float)};
}

Estimate JoinJob::estimate() const {
  const Shape left(comparison, comparison.left);
  const double pairs = left.count() * Shape(comparison, comparison.right).count();
  Estimate estimate = estimate_search(comparison, left, pairs, cutoff);
  add_queries(estimate, left, 0, 0);
  return estimate;
}

Estimate BestJob::estimate() const {
  const Shape left(comparison, comparison.left);
  const Shape right(comparison, comparison.right);
  const size_t depth = std::min<size_t>(k, right.entries);
  // The cutoff rises to each query's kth best score, which grows with the number of targets.
  const double reached = 0.6 + 0.04 * std::log10(std::max(right.count() / k, 1.0));
  Estimate estimate =
      estimate_search(comparison, left, left.count() * right.count(), std::max(cutoff, reached));
  const size_t kept = std::min(left.entries * depth, std::max({kKeptPairs, left.entries, depth}));
  add_queries(estimate, left, depth, kept);
  estimate.gpu_memory.least += 4 * depth * sizeof(Pair);
  estimate.gpu_memory.most += 4 * kept * sizeof(Pair);
  estimate.result_bytes = row_result_bytes(left.count() * static_cast<double>(depth), sizeof(Pair));
  return estimate;
}

Estimate ClustersJob::estimate() const {
  const Shape side(comparison, comparison.right);
  Estimate estimate = estimate_search(comparison, side, side.count() * side.count() / 2, cutoff);
  estimate.memory.least = estimate.memory.most += side.entries * 32;
  estimate.result_bytes = row_result_bytes(side.count(), sizeof(Membership));
  return estimate;
}

}  // namespace pgk::jaro_winkler

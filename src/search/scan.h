// The one loop of a search that each device runs in its own way.
#pragma once

#include "runtime/gpu.h"
#include "search/outline.h"
#include "search/targets.h"
#include "search/tuning.h"

namespace pgk::search {

// Tasks may overshoot a batch by as much again, and their vectors grow by doubling.
constexpr size_t kBytesPerSparePair = 4 * sizeof(Pair);
// A pair that is kept is in a heap, a batch, and both halves of a sort, two or three at once. But
// the first two are small blocks, which the allocator keeps when they are freed.
constexpr size_t kBytesPerKeptPair = 4 * sizeof(Pair);
// The caller of a scan for all pairs may hold this many for each spare one.
constexpr size_t kHeldPerSpare = kScanPairs / (2 * kPairBatch);

// Some prepared queries against the targets.
struct Scan {
  const DistinctTexts& queries;
  std::span<const Range> ranges;  // the targets that each query is compared with
  Range part;                     // only these queries take part, at least one,
  Range lengths = {0, kNone};     // and of them only those whose longest field is among these
  Range prefixes = kAnyPrefix;    // only the pairs whose heads have so much in common
  // For each query. They rise to its `keep`th best score so far, or to kSatisfied.
  std::span<double> cutoffs;
  // 0 for all pairs. Otherwise each query's best `keep`, and perhaps some more.
  uint32_t keep = 0;
  bool first_found = false;  // see Batch
  // Pairs that it may gather beyond one heap for each query, at kBytesPerSparePair.
  size_t spare_pairs = 0;
  // Takes batches of pairs, which name texts by their first entries. On the job's thread. If it
  // throws, the scanner can still be used.
  std::function<void(std::span<const Pair>)> consume;
  Advance advance;

  size_t batch_pairs() const { return std::clamp<size_t>(spare_pairs, 1, kPairBatch); }
  // What its pairs may take, here and with the caller, if each query has two heaps.
  size_t pair_bytes() const {
    return spare_pairs * kBytesPerSparePair +
           (keep > 0 ? 2 * size_t{keep} * part.size() : kHeldPerSpare * spare_pairs) *
               kBytesPerKeptPair;
  }
};

// What a caller throws from `consume` to give a scan up.
struct TooManyPairs {};

// The spare pairs that a scan can put to use.
inline size_t useful_spare_pairs(size_t queries, size_t targets) {
  return std::min(queries * targets, 2 * kPairBatch);
}

// Of a search that can go by lists or by tiles. Any other leaves it empty.
struct Effort {
  uint64_t listed_queries = 0;
  uint64_t tiled_queries = 0;
  uint64_t pairs_met = 0;  // by a filter, in either way

  void serialize(auto&& visit) { visit(listed_queries, tiled_queries, pairs_met); }
  Effort operator+(const Effort& other) const {
    return {listed_queries + other.listed_queries, tiled_queries + other.tiled_queries,
            pairs_met + other.pairs_met};
  }
};

// Belongs to one caller, and keeps what that caller's device needs of the targets.
class Scanner {
 public:
  virtual ~Scanner() = default;
  // Does ahead of time what its first scan would have to, if about so many queries are to come.
  virtual void warm_up(size_t /*queries*/) {}
  virtual void scan(const Scan& scan) = 0;
  // So far: those that passed the filters.
  virtual uint64_t pairs_scored() const = 0;
  virtual Effort effort() const { return {}; }
  virtual Preparer preparer() const { return {}; }
};

// For a template that serves both devices. The second only in builds with CUDA.
inline Preparer preparer(Context& /*context*/) { return {}; }
Preparer preparer(Gpu& gpu);

// Copies the targets to the GPU for all scanners to come. `gpu` must outlive them, and have room
// for gpu_bytes_to_keep. Only in builds with CUDA.
void keep_on_gpu(Gpu& gpu, TiledTargets& targets);
size_t gpu_bytes_to_keep(const TiledTargets& targets);

}  // namespace pgk::search

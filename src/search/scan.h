// The one loop of a search that each device runs in its own way.
#pragma once

#include "runtime/gpu.h"
#include "search/targets.h"
#include "search/tuning.h"

namespace pgk::search {

// Some prepared queries against the targets.
struct Scan {
  const DistinctTexts& queries;
  std::span<const Range> ranges;  // the targets that each query is compared with
  Range part;                     // only these queries take part,
  Range lengths = {0, kNone};     // and of them only those whose longest field is among these
  double cutoff = 0;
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
};

// Tasks may overshoot a batch by as much again, and their vectors grow by doubling.
constexpr size_t kBytesPerSparePair = 4 * sizeof(Pair);

// The spare pairs that a scan can put to use.
inline size_t useful_spare_pairs(size_t queries, size_t targets) {
  return std::min(queries * targets, 2 * kPairBatch);
}

// Belongs to one caller, and keeps what that caller's device needs of the targets.
class Scanner {
 public:
  virtual ~Scanner() = default;
  virtual void scan(const Scan& scan) = 0;
  // So far: those that passed the filters.
  virtual uint64_t pairs_scored() const = 0;
};

std::unique_ptr<Scanner> cpu_scanner(Context& context, const PreparedTargets& targets);

// Copies the targets to the GPU for all scanners to come. `gpu` must outlive them, and have room for
// gpu_bytes_to_keep. Only in builds with CUDA.
void keep_on_gpu(Gpu& gpu, PreparedTargets& targets);
size_t gpu_bytes_to_keep(const PreparedTargets& targets);

}  // namespace pgk::search

// The search that each device runs. Left records are its queries, right records its targets.
#pragma once

#include <memory>

#include "runtime/job.h"
#include "search/tiles.h"
#include "search/tuning.h"

namespace pgk::jaro_winkler {

// The right side, ready to be searched.
struct PreparedTargets {
  const DistinctTexts& targets;
  std::span<const Tile> tiles;
  Rules rules;
  size_t alphabet_size;
  bool filtered;  // whether signatures have any bits
};

// Some queries' search of a prepared.
struct Scan {
  const DistinctTexts& queries;
  std::span<const Range> ranges;  // the targets that each query is compared with
  Range lengths;                  // only queries whose longest field is among these take part
  double cutoff;
  // 0 for all pairs. Otherwise each query's best `keep`, and perhaps some more.
  uint32_t keep;
  // Takes batches of pairs, which name records by their first entries. On the job's thread.
  std::function<void(std::span<const Pair>)> consume;
  Advance advance;
};

// Whether `a` ranks before `b` among one left entry's matches.
struct Better {
  PGK_HOST_DEVICE bool operator()(const Pair& a, const Pair& b) const {
    return a.score != b.score ? a.score > b.score : a.target < b.target;
  }
};

// Fills the places in a query's heap that no pair has taken.
constexpr Pair kNoPair{kNone, kNone, kRejected};

// A pair that `best` keeps is in a heap, a batch, and both halves of a sort, two or three at once.
constexpr size_t kBytesPerKeptPair = 3 * sizeof(Pair);

// Pairs that a scan may hold beyond one heap for each query: a quarter of the job's memory.
inline size_t spare_pairs(const Context& context) { return context.memory / 4 / kBytesPerKeptPair; }

class Scanner {
 public:
  virtual ~Scanner() = default;
  virtual void scan(const Scan& scan) = 0;
};

std::unique_ptr<Scanner> cpu_scanner(Context& context, const PreparedTargets& prepared);
// Leaves queries longer than kMaxBitParallel to the cores.
std::unique_ptr<Scanner> gpu_scanner(Gpu& gpu, const PreparedTargets& prepared);

}  // namespace pgk::jaro_winkler

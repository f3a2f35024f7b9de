// The search that each device runs. Left records are its rows, right records its columns.
#pragma once

#include <memory>

#include "runtime/job.h"
#include "search/tiles.h"
#include "search/tuning.h"

namespace pgk::jaro_winkler {

// The right side, ready to be searched.
struct Haystack {
  const Corpus& columns;
  std::span<const Tile> tiles;
  Rules rules;
  size_t alphabet_size;
  bool filtered;  // whether signatures have any bits
};

// Some rows' search of a haystack.
struct Scan {
  const Corpus& rows;
  std::span<const Range> ranges;  // the columns that each row is compared with
  Range lengths;                  // only rows whose longest field is among these take part
  double min_score;
  // 0 for all pairs. Otherwise each row's best `keep`, and perhaps some more.
  uint32_t keep;
  // Takes batches of pairs, which name records by their first entries. On the job's thread.
  std::function<void(std::span<const Pair>)> consume;
  Advance advance;
};

// Whether `a` ranks before `b` among one left entry's matches.
struct Better {
  PGK_SHARED bool operator()(const Pair& a, const Pair& b) const {
    return a.score != b.score ? a.score > b.score : a.right < b.right;
  }
};

// Fills the places in a row's heap that no pair has taken.
constexpr Pair kNoPair{kNone, kNone, kRejected};

// A pair that `best` keeps is in a heap, a batch, and both halves of a sort, two or three at once.
constexpr size_t kBytesPerKeptPair = 3 * sizeof(Pair);

// Pairs that a scan may hold beyond one heap for each row: a quarter of the job's memory.
inline size_t spare_pairs(const Context& context) { return context.memory / 4 / kBytesPerKeptPair; }

class Scanner {
 public:
  virtual ~Scanner() = default;
  virtual void scan(const Scan& scan) = 0;
};

std::unique_ptr<Scanner> cpu_scanner(Context& context, const Haystack& haystack);
// Leaves rows longer than kMaxBitParallel to the cores.
std::unique_ptr<Scanner> gpu_scanner(Gpu& gpu, const Haystack& haystack);

}  // namespace pgk::jaro_winkler

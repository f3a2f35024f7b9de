// The two loops that each device runs in its own way. All else is shared.
#pragma once

#include <memory>

#include "jaro_winkler/plan.h"

namespace pgk::jaro_winkler {

class Scanner {
 public:
  virtual ~Scanner() = default;
  virtual void scan(const Scan& scan) = 0;
};

struct Grid {
  const Corpus& rows;
  const Corpus& columns;
  std::span<const uint32_t> column_records;  // for each column of the result
  Scoring scoring;
  size_t alphabet_size;
};

// Consecutive rows of a matrix.
struct Band {
  std::span<const uint32_t> records;  // the distinct ones
  std::span<const uint32_t> places;   // each row's among those
  Advance advance;
};

class GridScorer {
 public:
  virtual ~GridScorer() = default;
  virtual size_t band_rows() const = 0;
  virtual void write(const Band& band, Sink& sink) = 0;
};

class Device {
 public:
  explicit Device(Context& context) : context(context) {}
  virtual ~Device() = default;

  virtual std::unique_ptr<Scanner> scanner(const Haystack& haystack) = 0;
  virtual std::unique_ptr<GridScorer> grid_scorer(const Grid& grid) = 0;

  Context& context;
};

// The cores' versions. The GPU's use them for rows longer than kMaxBitParallel.
std::unique_ptr<Scanner> cpu_scanner(Context& context, const Haystack& haystack);
std::unique_ptr<GridScorer> cpu_grid_scorer(Context& context, const Grid& grid);
// Writes scores[i][column record] for each rows[i].
void score_rows(Context& context, const Grid& grid, std::span<const uint32_t> rows, float* scores,
                const Advance& advance);

std::unique_ptr<Scanner> gpu_scanner(Gpu& gpu, const Haystack& haystack);
std::unique_ptr<GridScorer> gpu_grid_scorer(Gpu& gpu, const Grid& grid);

}  // namespace pgk::jaro_winkler

// The scoring of all pairs that each device runs.
#pragma once

#include <memory>

#include "runtime/job.h"
#include "text/distinct_texts.h"

namespace pgk::jaro_winkler {

struct Grid {
  const DistinctTexts& rows;
  const DistinctTexts& columns;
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

std::unique_ptr<GridScorer> cpu_grid_scorer(Context& context, const Grid& grid);
std::unique_ptr<GridScorer> gpu_grid_scorer(Gpu& gpu, const Grid& grid);

// Writes scores[i][column record] for each rows[i], on the cores. The GPU leaves rows longer than
// kMaxBitParallel to it.
void score_rows(Context& context, const Grid& grid, std::span<const uint32_t> rows, float* scores,
                const Advance& advance);

}  // namespace pgk::jaro_winkler

// The scoring of all pairs that each device runs.
#pragma once

#include <memory>

#include "measures/jaro_winkler/score.h"
#include "runtime/job.h"
#include "text/distinct_texts.h"

namespace pgk::matrix {

using jaro_winkler::Formula;

struct Grid {
  const DistinctTexts& rows;
  const DistinctTexts& columns;
  std::span<const uint32_t> column_texts;  // for each column of the result
  Formula formula;
  size_t alphabet_size;
};

// Consecutive rows of a matrix.
struct Band {
  std::span<const uint32_t> texts;   // the distinct ones
  std::span<const uint32_t> places;  // each row's among those
  Advance advance;
};

class GridScorer {
 public:
  virtual ~GridScorer() = default;
  virtual size_t band_rows() const = 0;
  virtual void write(const Band& band, Sink& sink) = 0;
};

std::unique_ptr<GridScorer> grid_scorer(Context& context, const Grid& grid);
std::unique_ptr<GridScorer> grid_scorer(Gpu& gpu, const Grid& grid);

// Writes scores[i][distinct column] for each rows[i], on the CPU. The GPU leaves rows longer than
// kMaxBitParallel to it.
void score_rows(Context& context, const Grid& grid, std::span<const uint32_t> rows, float* scores,
                const Advance& advance);

}  // namespace pgk::matrix

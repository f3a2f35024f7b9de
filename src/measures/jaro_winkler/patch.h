// Scores every pair of some rows and some columns, on one core.
#pragma once

#include "measures/jaro_winkler/score.h"
#include "runtime/context.h"
#include "runtime/range.h"
#include "text/texts_view.h"

namespace pgk::jaro_winkler {

struct Patch {
  Scoring scoring;
  size_t alphabet_size;
  TextsView row_texts;
  TextsView column_texts;
  std::span<const uint32_t> rows;
  Range columns;
};

// Writes the scores of rows[i] at scores[i * stride], from the first of the columns on.
void score_patch(Context& context, const Patch& patch, float* scores, size_t stride);
void score_patch(Context& context, const Patch& patch, double* scores, size_t stride);

}  // namespace pgk::jaro_winkler

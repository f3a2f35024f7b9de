// Scores every pair of some rows and some columns, on one core.
#pragma once

#include "measures/jaro_winkler/score.h"
#include "runtime/context.h"
#include "runtime/range.h"
#include "text/texts_view.h"

namespace pgk::jaro_winkler {

struct Patch {
  Formula formula;
  size_t alphabet_size;
  TextsView row_texts;
  TextsView column_texts;
  std::span<const uint32_t> rows;
  Range columns;
  size_t field = 0;  // of records. A NULL counts as empty.

  Symbols row_text(size_t i) const { return row_texts[rows[i] * row_texts.field_count + field]; }
  Symbols column_text(size_t column) const {
    return column_texts[column * column_texts.field_count + field];
  }
};

// Writes the scores of rows[i] at scores[i * stride], from the first of the columns on.
void score_patch(Context& context, const Patch& patch, float* scores, size_t stride);
void score_patch(Context& context, const Patch& patch, double* scores, size_t stride);

}  // namespace pgk::jaro_winkler

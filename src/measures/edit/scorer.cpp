#include "measures/edit/scorer.h"

namespace pgk::edit {

// Takes the table in strips of 64 rows, and keeps the carries of the row between two strips.
//
// A path of at most `most` edits stays within that many cells of the diagonal, so a strip needs
// only those columns. Cells outside them are taken to be one more than their neighbours. That is
// never too little, so it can only add to distances that are too great anyway. A swap is an
// edit itself, so it lies nearer to the diagonal, and both of its columns are among those.
template <bool Swaps>
int Scorer::distance_in_strips(Symbols pattern, Symbols text, size_t most) {
  const size_t prefix = std::ranges::mismatch(pattern, text).in1 - pattern.begin();
  pattern = pattern.subspan(prefix);
  text = text.subspan(prefix);
  const size_t suffix =
      std::mismatch(pattern.rbegin(), pattern.rend(), text.rbegin(), text.rend()).first -
      pattern.rbegin();
  pattern = pattern.first(pattern.size() - suffix);
  text = text.first(text.size() - suffix);
  if (pattern.size() > text.size()) std::swap(pattern, text);  // for fewer strips
  if (pattern.empty()) return static_cast<int>(text.size());

  carries_.assign(text.size(), {});
  size_t left = 0;  // the strip's first column
  int corner = 0;   // the cell above and to the left of the strip
  const auto cell_above = [&](size_t column) {
    int cell = corner;
    for (size_t j = left; j < column; ++j) cell += carries_[j].rises - carries_[j].falls;
    return cell;
  };
  for (size_t top = 0;; top += kRows, corner += kRows) {
    const size_t start = top - std::min(top, most);
    corner = cell_above(start);
    left = start;
    const Symbols rows = pattern.subspan(top, std::min(kRows, pattern.size() - top));
    const bool is_last = top + rows.size() == pattern.size();
    const int above_last_cell = is_last ? cell_above(text.size()) : 0;

    hold(rows);
    const size_t right = std::min(text.size(), top + kRows + most);
    pacer_->spend(right - left);
    const uint64_t* const masks = masks_.data();
    Carry<uint8_t>* const carries = carries_.data();
    Column<uint64_t, Swaps> column;
    for (size_t j = left; j < right; ++j) {
      const Carry<uint64_t> below =
          column.advance(masks[text[j]], {carries[j].rises, carries[j].falls, carries[j].swaps});
      carries[j].rises = below.rises;
      carries[j].falls = below.falls;
      if constexpr (Swaps) carries[j].swaps = below.swaps;
    }
    forget();  // they may be the text's symbols, which need not last
    if (is_last) {
      return above_last_cell +
             column.climb(Positions<uint64_t, 1>::below(static_cast<int>(rows.size())).words[0]);
    }
  }
}

template int Scorer::distance_in_strips<false>(Symbols, Symbols, size_t);
template int Scorer::distance_in_strips<true>(Symbols, Symbols, size_t);

}  // namespace pgk::edit

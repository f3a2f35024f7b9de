// The table of distances between prefixes, a column at a time, for both devices: Myers'
// bit-parallel method, in Hyyrö's form.
//
// Rows are the symbols of one text, the pattern, and columns those of the other. Neighbouring cells
// differ by -1, 0 or 1, so two bits a row describe a column.
//
// With `Swaps`, exchanging two neighbours that take part in no other edit counts as one: the
// optimal string alignment, OSA.
#pragma once

#include "text/positions.h"

namespace pgk::edit {

// By how much a cell exceeds the one to its left. In the table's top row that is 1.
template <class Word>
struct Carry {
  Word rises = Word{} + 1;
  Word falls = {};
  Word swaps = {};  // whether a swap may end in the row below
};

// As many rows of a column as a word has bits: where a cell is more, or less, than the one above.
// The word may be a vector of lanes, each with a column of its own.
template <class Word, bool Swaps, class Lane = Word>
struct Column {
  Word rises = ~Word{};
  Word falls = {};
  // Only for swaps: the rows of its symbol, and those that equal the cell above and to the left.
  Word last_same = {};
  Word last_as_diagonal = {};

  // Becomes the next column, whose symbol is at the rows `same`. Takes the carry of the row above
  // these, and gives that of their last.
  PGK_HOST_DEVICE Carry<Word> advance(const Word& same, const Carry<Word>& above) {
    constexpr int kLast = 8 * sizeof(Lane) - 1;
    const Word start = same | above.falls;
    Word as_diagonal = (((start & rises) + rises) ^ rises) | start | falls;
    Word swaps = {};
    if constexpr (Swaps) {
      // Two rows have this symbol and the last one, and the first of them took an edit.
      swaps = same & ~last_as_diagonal;
      as_diagonal |= ((swaps + swaps) | above.swaps) & last_same;
      last_same = same;
      last_as_diagonal = as_diagonal;
    }
    // Than the cell to the left. Keeping the negation shortens the chain of dependent steps.
    const Word not_more = (as_diagonal | rises) & ~falls;
    const Word less = as_diagonal & rises;
    const Word not_more_above = (not_more + not_more) | (above.rises ^ 1);
    rises = (less + less) | above.falls | (not_more_above & ~as_diagonal);
    falls = as_diagonal & ~not_more_above;
    return {~not_more >> kLast, less >> kLast, swaps >> kLast};
  }

  // By how much the last of these rows exceeds the row above the first.
  PGK_HOST_DEVICE int climb(const Word& rows) const {
    return count_ones(rises & rows) - count_ones(falls & rows);
  }
};

// positions_of(symbol) gives the Positions of a symbol in a pattern of that length.
template <class Word, int Words, bool Swaps, class PositionsOf>
PGK_HOST_DEVICE int distance_by_columns(int length, Symbols text, const PositionsOf& positions_of) {
  Column<Word, Swaps> column[Words];
  for (const Symbol symbol : text) {
    const Positions<Word, Words> same = positions_of(symbol);
    Carry<Word> carry;
    for (int i = 0; i < Words; ++i) carry = column[i].advance(same.words[i], carry);
  }
  const auto rows = Positions<Word, Words>::below(length);
  int distance = static_cast<int>(text.size());
  for (int i = 0; i < Words; ++i) distance += column[i].climb(rows.words[i]);
  return distance;
}

template <class Word, int Words, class PositionsOf>
PGK_HOST_DEVICE int distance_by_columns(bool swaps, int length, Symbols text,
                                        const PositionsOf& positions_of) {
  return swaps ? distance_by_columns<Word, Words, true>(length, text, positions_of)
               : distance_by_columns<Word, Words, false>(length, text, positions_of);
}

}  // namespace pgk::edit

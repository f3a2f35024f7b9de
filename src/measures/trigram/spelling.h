// A text's trigrams.
#pragma once

#include "text/speller.h"

namespace pgk::trigram {

// A Speller, of trigrams as pg_trgm has them. The text is in Form::kWords.
//
// Stored indexes are built on these symbols, so a trigram's symbol may never change.
Symbols spell(Encoding encoding, Bytes words, std::vector<Symbol>& scratch);
// The same with their repeats: one for each character, which it ends.
Symbols spell_in_order(Encoding encoding, Bytes words, std::vector<Symbol>& scratch);

// Follows a letter once for each time that the trigram around it counts.
constexpr uint8_t kMark = 1;

// A Speller, for one padded word of such letters. One more symbol stands for the whole text, so
// only equal texts score 1.
//
// Stored models score by these symbols, so they may never change either.
Symbols spell_marked(Encoding encoding, Bytes marked, std::vector<Symbol>& scratch);

}  // namespace pgk::trigram

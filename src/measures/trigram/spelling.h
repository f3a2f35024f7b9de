// A text's trigrams, as pg_trgm has them.
#pragma once

#include "text/speller.h"

namespace pgk::trigram {

// A Speller. The text is in Form::kWords.
//
// Stored indexes are built on these symbols, so a trigram's symbol may never change.
Symbols spell(Encoding encoding, Bytes words, std::vector<Symbol>& scratch);

}  // namespace pgk::trigram

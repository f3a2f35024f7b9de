// A text's trigrams, as pg_trgm has them.
#pragma once

#include "text/speller.h"

namespace pgk::trigram {

// A Speller. The text is in words: each in lower case, and followed by one space. Only the server
// knows its locale, so it has made them so.
//
// Stored indexes are built on these symbols, so a trigram's symbol may never change.
Symbols spell(Encoding encoding, Bytes words, std::vector<Symbol>& scratch);

}  // namespace pgk::trigram

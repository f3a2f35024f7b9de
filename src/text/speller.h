// How a measure turns a text into symbols, if not as its characters' numbers.
#pragma once

#include <vector>

#include "text/encoding.h"
#include "text/positions.h"

namespace pgk {

// Returns a view of `scratch`, with at most one symbol for each character. The symbols are a set,
// in ascending order, and are hashes: any of their top bits may index a table. Only a measure with
// scanners of its own may give others.
using Speller = Symbols (*)(Encoding encoding, Bytes text, std::vector<Symbol>& scratch);

// What the server makes of a text before a measure sees it, since only it knows its locale.
enum class Form {
  kAsGiven,
  kWords,   // each in lower case, and followed by one space
  kFolded,  // as text/fold.h says, and in UTF-8 whatever the encoding
};

struct Spelling {
  Form form = Form::kAsGiven;
  Speller speller = nullptr;
};

}  // namespace pgk

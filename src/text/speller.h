// Lets a measure give a text symbols of its own, in place of its characters' numbers.
#pragma once

#include <vector>

#include "text/encoding.h"
#include "text/positions.h"

namespace pgk {

// Returns a view of `scratch`, with at most one symbol for each character. The symbols are a set,
// in ascending order, and are hashes: any of their top bits may index a table.
using Speller = Symbols (*)(Encoding encoding, Bytes text, std::vector<Symbol>& scratch);

}  // namespace pgk

// Makes equal what a person would call the same text, under no locale.
//
// Unicode's compatibility and case folding apply. Latin, Greek and Cyrillic letters lose their
// accents, invisible characters are dropped, and each run of others that are not letters or digits
// becomes one space, or nothing at an end. The result is composed, and folds to itself.
#pragma once

#include <optional>
#include <vector>

#include "runtime/column.h"
#include "runtime/pacer.h"

namespace pgk {

// Both are in UTF-8. An opaque byte, as text/utf8.h has them, counts as a letter.
void fold(Bytes text, std::vector<uint8_t>& folded, Pacer& pacer);

// The same for a text that is all ASCII and too short to need a pacer; otherwise nothing. `out` has
// room for the text. Returns the size of the result.
std::optional<size_t> fold_plain(Bytes text, uint8_t* out);

}  // namespace pgk

// A text's size and head, and the bitmaps that its features fall in. All are part of the format.
//
// Each of a text's symbols gives one feature, and each feature one bitmap. Features may share a
// bitmap. If two texts can pair off n symbols, then at least n of the first one's features, counted
// with their repeats, fall in bitmaps that the second has too.
#pragma once

#include <optional>

#include "index/posting.h"
#include "measures/pair_scorer.h"

namespace pgk::index {

// The kind of index that can search by a measure, if any can.
std::optional<Kind> kind_serving(const measures::Formula& formula);

class Features {
 public:
  Features(Kind kind, Encoding encoding) : kind_(kind), encoding_(encoding) {}

  Kind kind() const { return kind_; }

  // For trigrams the text is in words.
  Posting posting(Bytes text, Row row);
  uint32_t head(Bytes text) const;
  // One for each symbol; valid until the next call. The count is a power of two.
  std::span<const uint16_t> bitmaps(Bytes text, uint32_t bitmap_count);

 private:
  Kind kind_;
  Encoding encoding_;
  std::vector<Symbol> symbols_;
  std::vector<uint16_t> bitmaps_;
  std::vector<uint8_t> seen_;
};

}  // namespace pgk::index

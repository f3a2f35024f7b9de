// Reads a stripe: up to 65,024 of a segment's distinct texts, with their rows and their bitmaps.
//
// A text's record is the number of its first row, and then its bytes. One more number follows the
// last record. A bitmap has a bit for each text, set if any of its features falls there.
#pragma once

#include <optional>

#include "index/blob.h"
#include "index/features.h"
#include "runtime/range.h"

namespace pgk::index {

struct Piece {
  uint32_t size;
  uint32_t length;
  Range texts;
  uint32_t records_at;
  Tenant tenant;

  bool has_scores() const { return size < kTooLongSize; }
  uint32_t width() const { return sizeof(uint32_t) + length; }
  size_t record_at(uint32_t text) const {
    return records_at + size_t{text - texts.begin} * width();
  }
};

inline size_t bitmap_words(size_t text_count) { return ceil_div(text_count, 64); }

class Stripe {
 public:
  Stripe(Pages& pages, Owner owner, Block root);

  const Blob& blob() const { return blob_; }
  const StripeHeader& header() const { return header_; }
  std::span<const Piece> pieces() const { return pieces_; }
  const Piece& piece_of(uint32_t text) const;

  std::vector<uint32_t> read_fences() const;
  // None if no text has it.
  std::optional<size_t> bitmap_at(uint32_t bitmap) const;

  Range rows_of(uint32_t text) const;
  // `record` goes on into the number that follows it.
  Range rows_in(const Piece& piece, const uint8_t* record) const;
  size_t row_at(uint32_t row) const { return header_.rows_at + size_t{row} * sizeof(Row); }

 private:
  Range checked(Range rows) const;

  Blob blob_;
  StripeHeader header_{};
  std::vector<uint64_t> is_stored_;
  std::vector<uint16_t> stored_before_;  // each word of is_stored_
  std::vector<Piece> pieces_;
  size_t fences_at_;
};

// All the bitmaps of some texts, in memory.
class BitmapMatrix {
 public:
  BitmapMatrix(uint32_t bitmap_count, uint32_t text_count)
      : words_(bitmap_words(text_count)), bits_(bitmap_count * words_) {}

  void add(uint32_t text, std::span<const uint16_t> bitmaps) {
    for (const uint16_t bitmap : bitmaps)
      bits_[bitmap * words_ + text / 64] |= uint64_t{1} << text % 64;
  }
  std::span<const uint64_t> operator[](uint32_t bitmap) const {
    return std::span(bits_).subspan(bitmap * words_, words_);
  }
  bool is_empty(uint32_t bitmap) const {
    return std::ranges::all_of((*this)[bitmap], [](uint64_t word) { return word == 0; });
  }

 private:
  size_t words_;
  std::vector<uint64_t> bits_;
};

}  // namespace pgk::index

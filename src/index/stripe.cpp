#include "index/stripe.h"

#include <cstring>

namespace pgk::index {

Stripe::Stripe(Pages& pages, Owner owner, Block root) : blob_(pages, owner, root) {
  blob_.read(0, std::span(&header_, 1));
  const uint32_t bitmaps = header_.bitmap_count;
  expect(std::has_single_bit(bitmaps) && bitmaps >= kFewestBitmaps && bitmaps <= kMostBitmaps &&
             header_.text_count <= most_texts(bitmaps) && header_.piece_count > 0 &&
             header_.rows_at % 2 == 0 && row_at(header_.row_count) <= blob_.size(),
         "A stripe has an impossible header.");

  is_stored_ = blob_.read_items<uint64_t>(sizeof(header_), bitmaps / 64);
  stored_before_.reserve(is_stored_.size());
  int stored = 0;
  for (const uint64_t word : is_stored_)
    stored_before_.push_back(std::exchange(stored, stored + count_ones(word)));

  const size_t pieces_at = sizeof(header_) + bitmaps / 8;
  const auto pieces = blob_.read_items<StoredPiece>(pieces_at, header_.piece_count);
  fences_at_ = pieces_at + pieces.size() * sizeof(StoredPiece);
  const auto tenants = blob_.read_items<Tenant>(
      fences_at_ + ceil_div(header_.text_count, kFenceTexts) * sizeof(uint32_t),
      pages.has_tenants() ? pieces.size() : 0);
  pieces_.reserve(pieces.size());
  uint32_t texts = 0;
  size_t at = header_.records_at;
  for (const auto& [size, length, count] : pieces) {
    expect(is_possible_text(size, length) && count > 0 && count <= header_.text_count - texts,
           "A stripe has an impossible piece.");
    pieces_.push_back({size,
                       length,
                       {texts, texts + count},
                       static_cast<uint32_t>(at),
                       tenants.empty() ? 0 : tenants[pieces_.size()]});
    texts += count;
    at = pieces_.back().record_at(texts);
    expect(at <= blob_.size(), "A stripe's texts go past its end.");
  }
  expect(texts == header_.text_count, "A stripe has texts that are in no piece.");
}

const Piece& Stripe::piece_of(uint32_t text) const {
  return *std::ranges::partition_point(pieces_,
                                       [&](const Piece& piece) { return piece.texts.end <= text; });
}

std::vector<uint32_t> Stripe::read_fences() const {
  return blob_.read_items<uint32_t>(fences_at_, ceil_div(header_.text_count, kFenceTexts));
}

std::optional<size_t> Stripe::bitmap_at(uint32_t bitmap) const {
  const uint64_t word = is_stored_[bitmap / 64];
  const uint64_t bit = uint64_t{1} << bitmap % 64;
  if ((word & bit) == 0) return std::nullopt;
  const size_t number = stored_before_[bitmap / 64] + count_ones(word & (bit - 1));
  return header_.bitmaps_at + number * bitmap_words(header_.text_count) * sizeof(uint64_t);
}

Range Stripe::rows_of(uint32_t text) const {
  const Piece& piece = piece_of(text);
  Range rows{};
  blob_.read(piece.record_at(text), std::span(&rows.begin, 1));
  blob_.read(piece.record_at(text + 1), std::span(&rows.end, 1));
  return checked(rows);
}

Range Stripe::rows_in(const Piece& piece, const uint8_t* record) const {
  Range rows{};
  std::memcpy(&rows.begin, record, sizeof(rows.begin));
  std::memcpy(&rows.end, record + piece.width(), sizeof(rows.end));
  return checked(rows);
}

Range Stripe::checked(Range rows) const {
  expect(rows.begin < rows.end && rows.end <= header_.row_count, "A text has impossible rows.");
  return rows;
}

}  // namespace pgk::index

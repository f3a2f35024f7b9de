#include "index/segment_writer.h"

namespace pgk::index {
namespace {

// Of a stripe's records and rows. A text with more rows goes on in the next stripe.
constexpr size_t kEnoughBytes = 3 * kMiB;

// Small tenants share a stripe, up to a size that a look-up in one of them opens quickly.
constexpr uint32_t kEnoughTextsOfTenants = 2048;
constexpr size_t kEnoughPiecesOfTenants = 512;

// Long texts would fill a few bitmaps, and then pass every filter.
uint32_t bitmaps_for(uint64_t symbols, uint32_t texts = 1) {
  return std::clamp<uint64_t>(std::bit_ceil(8 * ceil_div(symbols, texts)), kFewestBitmaps,
                              kMostBitmaps);
}

uint32_t symbols_of(const Posting& posting) { return posting.has_score() ? posting.size : 0; }

void append(std::vector<uint8_t>& out, Bytes bytes) {
  out.insert(out.end(), bytes.begin(), bytes.end());
}

}  // namespace

void SegmentWriter::add(const Posting& posting) {
  if (records_.size() + rows_.size() * sizeof(Row) >= kEnoughBytes) write_stripe();
  const std::strong_ordering order =
      text_count_ == 0 ? std::strong_ordering::less : last_.compare_texts(posting);
  expect(order <= 0, "A segment's texts are out of order.");
  if (order < 0) add_text(posting);
  rows_.push_back(posting.row);
  ++segment_.rows;
  segment_.bytes += posting.encoded_size(pages_.has_tenants());
}

bool SegmentWriter::ends_stripe(const Posting& next) const {
  if (text_count_ >= most_texts(bitmaps_for(symbols_ + symbols_of(next), text_count_ + 1)))
    return true;
  if (next.tenant != last_.tenant)
    return text_count_ >= kEnoughTextsOfTenants || pieces_.size() >= kEnoughPiecesOfTenants;
  return (!pages_.has_tenants() || texts_of_tenant_ >= kEnoughTextsOfTenants) && next.has_score() &&
         bitmaps_for(next.size) != bitmaps_for(last_.size);
}

void SegmentWriter::add_text(const Posting& posting) {
  if (ends_stripe(posting)) write_stripe();
  texts_of_tenant_ = text_count_ > 0 && posting.tenant == last_.tenant ? texts_of_tenant_ + 1 : 1;
  symbols_ += symbols_of(posting);

  const auto length = static_cast<uint32_t>(posting.text.size());
  if (texts_of_tenant_ == 1 || pieces_.back().size != posting.size ||
      pieces_.back().length != length) {
    pieces_.push_back({posting.size, length, 0});
    if (pages_.has_tenants()) tenants_.push_back(posting.tenant);
  }
  ++pieces_.back().text_count;
  if (text_count_++ % kFenceTexts == 0) fences_.push_back(posting.head);
  append(records_, raw_item(static_cast<uint32_t>(rows_.size())));
  append(records_, posting.text);
  last_ = {posting.size, posting.head, Bytes(records_).last(length), {}, posting.tenant};
}

BitmapMatrix SegmentWriter::make_bitmaps(uint32_t bitmap_count) {
  BitmapMatrix bitmaps(bitmap_count, text_count_);
  uint32_t text = 0;
  const uint8_t* at = records_.data();
  for (const StoredPiece& piece : pieces_) {
    for (uint32_t i = 0; i < piece.text_count; ++i, at += piece.length) {
      at += sizeof(uint32_t);
      bitmaps.add(text++, features_.bitmaps({at, piece.length}, bitmap_count));
    }
  }
  return bitmaps;
}

void SegmentWriter::write_stripe() {
  if (text_count_ == 0) return;
  const uint32_t bitmap_count = bitmaps_for(symbols_, text_count_);
  const BitmapMatrix bitmaps = make_bitmaps(bitmap_count);
  std::vector<uint64_t> is_stored(bitmap_count / 64);
  size_t bitmap_bytes = 0;
  for (uint32_t bitmap = 0; bitmap < bitmap_count; ++bitmap) {
    if (bitmaps.is_empty(bitmap)) continue;
    is_stored[bitmap / 64] |= uint64_t{1} << bitmap % 64;
    bitmap_bytes += bitmaps[bitmap].size_bytes();
  }

  StripeHeader header{bitmap_count, text_count_, static_cast<uint32_t>(rows_.size()),
                      static_cast<uint32_t>(pieces_.size())};
  const std::array tables{raw(std::span(is_stored)), raw(std::span(pieces_)),
                          raw(std::span(fences_)), raw(std::span(tenants_))};
  header.records_at = sizeof(header);
  for (const Bytes table : tables) header.records_at += table.size();
  header.rows_at = round_up(header.records_at + records_.size() + sizeof(uint32_t), 2);
  header.bitmaps_at = header.rows_at + rows_.size() * sizeof(Row);
  if (bitmaps[0].size_bytes() == kPageBytes)
    header.bitmaps_at = Blob::page_start_from(header.bitmaps_at);

  std::vector<uint8_t> content;
  content.reserve(header.bitmaps_at + bitmap_bytes);
  append(content, raw_item(header));
  for (const Bytes table : tables) append(content, table);
  append(content, records_);
  append(content, raw_item(header.row_count));
  content.resize(header.rows_at);
  append(content, raw(std::span(rows_)));
  content.resize(header.bitmaps_at);
  for (uint32_t bitmap = 0; bitmap < bitmap_count; ++bitmap) {
    if (!bitmaps.is_empty(bitmap)) append(content, raw(bitmaps[bitmap]));
  }
  const auto [least, greatest] = std::ranges::minmax(pieces_, {}, &StoredPiece::size);
  directory_.push_back({Blob::write(pages_, segment_.owner, content), least.size, greatest.size});
  if (pages_.has_tenants()) tenant_ranges_.push_back({tenants_.front(), tenants_.back()});

  text_count_ = 0;
  symbols_ = 0;
  tenants_.clear();
  pieces_.clear();
  fences_.clear();
  records_.clear();
  rows_.clear();
}

std::optional<Segment> SegmentWriter::finish() {
  write_stripe();
  if (directory_.empty()) return std::nullopt;
  std::vector<uint8_t> content;
  append(content, raw(std::span(directory_)));
  append(content, raw(std::span(tenant_ranges_)));
  segment_.directory = Blob::write(pages_, segment_.owner, content);
  return segment_;
}

}  // namespace pgk::index

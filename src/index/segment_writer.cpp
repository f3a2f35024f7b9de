#include "index/segment_writer.h"

namespace pgk::index {
namespace {

// Of a stripe's records and rows. A text with more rows goes on in the next stripe.
constexpr size_t kEnoughBytes = 3 * kMiB;

// Long texts would fill a few slices, and then pass every filter.
uint32_t slices_for(uint32_t size) {
  return std::clamp(std::bit_ceil(8 * size), kFewestSlices, kMostSlices);
}

void append(std::vector<uint8_t>& out, Bytes bytes) {
  out.insert(out.end(), bytes.begin(), bytes.end());
}

}  // namespace

void SegmentWriter::add(const Entry& entry) {
  if (records_.size() + rows_.size() * sizeof(Row) >= kEnoughBytes) write_stripe();
  const std::strong_ordering order =
      text_count_ == 0 ? std::strong_ordering::less : last_.compare_texts(entry);
  expect(order <= 0, "A segment's texts are out of order.");
  if (order < 0) add_text(entry);
  rows_.push_back(entry.row);
  ++segment_.rows;
  segment_.bytes += entry.encoded_size();
}

void SegmentWriter::add_text(const Entry& entry) {
  const uint32_t slice_count = entry.has_score() ? slices_for(entry.size) : slice_count_;
  if (slice_count != slice_count_ || text_count_ == most_texts(slice_count_)) write_stripe();
  slice_count_ = slice_count;

  const auto length = static_cast<uint32_t>(entry.text.size());
  if (pieces_.empty() || pieces_.back().size != entry.size || pieces_.back().length != length)
    pieces_.push_back({entry.size, length, 0});
  ++pieces_.back().text_count;
  if (text_count_++ % kFenceTexts == 0) fences_.push_back(entry.head);
  append(records_, raw_item(static_cast<uint32_t>(rows_.size())));
  append(records_, entry.text);
  last_ = {entry.size, entry.head, Bytes(records_).last(length)};
}

SliceMatrix SegmentWriter::make_slices() {
  SliceMatrix slices(slice_count_, text_count_);
  uint32_t text = 0;
  const uint8_t* at = records_.data();
  for (const StoredPiece& piece : pieces_) {
    for (uint32_t i = 0; i < piece.text_count; ++i, at += piece.length) {
      at += sizeof(uint32_t);
      slices.add(text++, features_.slices({at, piece.length}, slice_count_));
    }
  }
  return slices;
}

void SegmentWriter::write_stripe() {
  if (text_count_ == 0) return;
  const SliceMatrix slices = make_slices();
  std::vector<uint64_t> is_stored(slice_count_ / 64);
  size_t slice_bytes = 0;
  for (uint32_t slice = 0; slice < slice_count_; ++slice) {
    if (slices.is_empty(slice)) continue;
    is_stored[slice / 64] |= uint64_t{1} << slice % 64;
    slice_bytes += slices[slice].size_bytes();
  }

  StripeHeader header{slice_count_, text_count_, static_cast<uint32_t>(rows_.size()),
                      static_cast<uint32_t>(pieces_.size())};
  const std::array tables{raw(std::span(is_stored)), raw(std::span(pieces_)),
                          raw(std::span(fences_))};
  header.records_at = sizeof(header);
  for (const Bytes table : tables) header.records_at += table.size();
  header.rows_at = round_up(header.records_at + records_.size() + sizeof(uint32_t), 2);
  header.slices_at = header.rows_at + rows_.size() * sizeof(Row);
  if (slices[0].size_bytes() == kPageBytes)
    header.slices_at = Blob::page_start_from(header.slices_at);

  std::vector<uint8_t> content;
  content.reserve(header.slices_at + slice_bytes);
  append(content, raw_item(header));
  for (const Bytes table : tables) append(content, table);
  append(content, records_);
  append(content, raw_item(header.row_count));
  content.resize(header.rows_at);
  append(content, raw(std::span(rows_)));
  content.resize(header.slices_at);
  for (uint32_t slice = 0; slice < slice_count_; ++slice) {
    if (!slices.is_empty(slice)) append(content, raw(slices[slice]));
  }
  directory_.push_back(
      {Blob::write(pages_, segment_.owner, content), pieces_.front().size, pieces_.back().size});

  text_count_ = 0;
  pieces_.clear();
  fences_.clear();
  records_.clear();
  rows_.clear();
}

std::optional<Segment> SegmentWriter::finish() {
  write_stripe();
  if (directory_.empty()) return std::nullopt;
  segment_.directory = Blob::write(pages_, segment_.owner, raw(std::span(directory_)));
  return segment_;
}

}  // namespace pgk::index

#include "index/verify.h"

#include <set>

#include "index/segment.h"

namespace pgk::index {
namespace {

void verify_entry(const Entry& entry, Features& features) {
  expect(!entry.has_score() || features.entry(entry.text, {}).compare_texts(entry) == 0,
         "A text does not have the size or the head that is stored for it.");
}

void verify_stripe(const Stripe& stripe, const StripeSummary& summary, Features& features) {
  const StripeHeader& header = stripe.header();
  const std::vector<uint32_t> fences = stripe.read_fences();
  SliceMatrix slices(header.slice_count, header.text_count);
  uint32_t rows = 0;
  for (const Piece& piece : stripe.pieces()) {
    expect(piece.size >= summary.least_size && piece.size <= summary.greatest_size,
           "A stripe has a size that its directory does not show.");
    const auto records = stripe.blob().read_items<uint8_t>(
        piece.records_at, size_t{piece.texts.size()} * piece.width() + sizeof(uint32_t));
    const uint8_t* record = records.data();
    Entry previous{};
    for (uint32_t i = piece.texts.begin; i < piece.texts.end; ++i, record += piece.width()) {
      const Bytes text(record + sizeof(uint32_t), piece.length);
      const Entry entry{piece.size, features.head(text), text};
      verify_entry(entry, features);
      expect(previous.compare_texts(entry) <= 0, "A stripe's texts are out of order.");
      previous = entry;
      expect(i % kFenceTexts != 0 || fences[i / kFenceTexts] == entry.head,
             "A stripe has a wrong fence.");
      const Range own = stripe.rows_in(piece, record);
      expect(std::exchange(rows, own.end) == own.begin, "A stripe has rows without a text.");
      slices.add(i, features.slices(text, header.slice_count));
    }
  }
  expect(rows == header.row_count, "A stripe has rows without a text.");
  for (uint32_t slice = 0; slice < header.slice_count; ++slice) {
    const std::optional<size_t> at = stripe.slice_at(slice);
    expect(at ? std::ranges::equal(slices[slice],
                                   stripe.blob().read_items<uint64_t>(*at, slices[slice].size()))
              : slices.is_empty(slice),
           "A stripe's slices do not match its texts.");
  }
}

void verify_segment(Pages& pages, const Segment& segment, Features& features,
                    const std::function<void(const Entry&, Owner)>& use) {
  uint64_t rows = 0;
  for (const StripeSummary& summary : read_directory(pages, segment)) {
    const Stripe stripe(pages, segment.owner, summary.root);
    verify_stripe(stripe, summary, features);
    rows += stripe.header().row_count;
  }
  expect(rows == segment.rows, "A segment has the wrong number of rows.");
  SegmentCursor cursor(pages, segment, features);
  while (const Entry* const entry = cursor.next()) use(*entry, segment.owner);
}

}  // namespace

std::vector<Owner> verify(Pages& pages, Features& features,
                          const std::function<void(const Entry&, Owner)>& use) {
  std::set<Owner> verified;
  while (true) {
    const Contents contents(pages, features.kind());
    std::vector<Owner> owners{kMetaOwner};
    try {
      for (const Segment& segment : contents.segments()) {
        if (!verified.contains(segment.owner)) verify_segment(pages, segment, features, use);
        verified.insert(segment.owner);
        owners.push_back(segment.owner);
      }
    } catch (const PageReused&) {
      continue;
    }
    contents.for_pending([&](const Entry& entry) {
      verify_entry(entry, features);
      use(entry, kMetaOwner);
    });
    std::ranges::sort(owners);
    return owners;
  }
}

}  // namespace pgk::index

#include "index/verify.h"

#include <set>

#include "index/segment.h"

namespace pgk::index {
namespace {

void verify_posting(const Posting& posting, Features& features) {
  Posting right = features.posting(posting.text, {});
  right.tenant = posting.tenant;
  expect(!posting.has_score() || right.compare_texts(posting) == 0,
         "A text does not have the size or the head that is stored for it.");
}

void verify_stripe(const Stripe& stripe, const StripeSummary& summary, Features& features) {
  const StripeHeader& header = stripe.header();
  const std::vector<uint32_t> fences = stripe.read_fences();
  BitmapMatrix bitmaps(header.bitmap_count, header.text_count);
  uint32_t rows = 0;
  for (const Piece& piece : stripe.pieces()) {
    expect(piece.size >= summary.least_size && piece.size <= summary.greatest_size,
           "A stripe has a size that its directory does not show.");
    const auto records = stripe.blob().read_items<uint8_t>(
        piece.records_at, size_t{piece.texts.size()} * piece.width() + sizeof(uint32_t));
    const uint8_t* record = records.data();
    Posting previous{};
    for (uint32_t i = piece.texts.begin; i < piece.texts.end; ++i, record += piece.width()) {
      const Bytes text(record + sizeof(uint32_t), piece.length);
      const Posting posting{piece.size, features.head(text), text};
      verify_posting(posting, features);
      expect(previous.compare_texts(posting) <= 0, "A stripe's texts are out of order.");
      previous = posting;
      expect(i % kFenceTexts != 0 || fences[i / kFenceTexts] == posting.head,
             "A stripe has a wrong fence.");
      const Range own = stripe.rows_in(piece, record);
      expect(std::exchange(rows, own.end) == own.begin, "A stripe has rows without a text.");
      bitmaps.add(i, features.bitmaps(text, header.bitmap_count));
    }
  }
  expect(rows == header.row_count, "A stripe has rows without a text.");
  for (uint32_t bitmap = 0; bitmap < header.bitmap_count; ++bitmap) {
    const std::optional<size_t> at = stripe.bitmap_at(bitmap);
    expect(at ? std::ranges::equal(bitmaps[bitmap],
                                   stripe.blob().read_items<uint64_t>(*at, bitmaps[bitmap].size()))
              : bitmaps.is_empty(bitmap),
           "A stripe's bitmaps do not match its texts.");
  }
}

void verify_segment(Pages& pages, const Segment& segment, Features& features,
                    const std::function<void(const Posting&, Owner)>& use) {
  uint64_t rows = 0;
  for (const StripeSummary& summary : read_directory(pages, segment)) {
    const Stripe stripe(pages, segment.owner, summary.root);
    verify_stripe(stripe, summary, features);
    rows += stripe.header().row_count;
    for (const Piece& piece : {stripe.pieces().front(), stripe.pieces().back()}) {
      expect(
          !pages.has_tenants() || std::ranges::count(read_directory(pages, segment, piece.tenant),
                                                     summary.root, &StripeSummary::root) > 0,
          "A stripe has a tenant that its directory does not show.");
    }
  }
  expect(rows == segment.rows, "A segment has the wrong number of rows.");
  SegmentCursor cursor(pages, segment, features);
  while (const Posting* const posting = cursor.next()) use(*posting, segment.owner);
}

}  // namespace

std::vector<Owner> verify(Pages& pages, Features& features,
                          const std::function<void(const Posting&, Owner)>& use) {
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
    contents.for_pending([&](const Posting& posting) {
      verify_posting(posting, features);
      use(posting, kMetaOwner);
    });
    std::ranges::sort(owners);
    return owners;
  }
}

}  // namespace pgk::index

// Writes a segment from postings in order, a stripe at a time, in about 10 MB however many they
// are.
#pragma once

#include "index/stripe.h"

namespace pgk::index {

class SegmentWriter {
 public:
  SegmentWriter(Pages& pages, Owner owner, Features& features)
      : pages_(pages), features_(features), segment_{.owner = owner} {}

  void add(const Posting& posting);
  // None if there was no posting. Nothing refers to its pages yet.
  std::optional<Segment> finish();

 private:
  bool ends_stripe(const Posting& next) const;
  void add_text(const Posting& posting);
  BitmapMatrix make_bitmaps(uint32_t bitmap_count);
  void write_stripe();

  Pages& pages_;
  Features& features_;
  Segment segment_;
  std::vector<StripeSummary> directory_;
  std::vector<TenantRange> tenant_ranges_;

  // The stripe in hand.
  uint32_t text_count_ = 0;
  uint32_t texts_of_tenant_ = 0;  // the last one
  uint64_t symbols_ = 0;
  Posting last_{};  // its text is in records_
  std::vector<StoredPiece> pieces_;
  std::vector<Tenant> tenants_;  // of the pieces
  std::vector<uint32_t> fences_;
  std::vector<uint8_t> records_;
  std::vector<Row> rows_;
};

}  // namespace pgk::index

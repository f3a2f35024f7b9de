// Writes a segment from entries in order, a stripe at a time, in about 10 MB however many they are.
#pragma once

#include "index/stripe.h"

namespace pgk::index {

class SegmentWriter {
 public:
  SegmentWriter(Pages& pages, Owner owner, Features& features)
      : pages_(pages), features_(features), segment_{.owner = owner} {}

  void add(const Entry& entry);
  // None if there was no entry. Nothing refers to its pages yet.
  std::optional<Segment> finish();

 private:
  void add_text(const Entry& entry);
  SliceMatrix make_slices();
  void write_stripe();

  Pages& pages_;
  Features& features_;
  Segment segment_;
  std::vector<StripeSummary> directory_;

  // The stripe in hand.
  uint32_t slice_count_ = kFewestSlices;
  uint32_t text_count_ = 0;
  Entry last_{};  // its text is in records_
  std::vector<StoredPiece> pieces_;
  std::vector<uint32_t> fences_;
  std::vector<uint8_t> records_;
  std::vector<Row> rows_;
};

}  // namespace pgk::index

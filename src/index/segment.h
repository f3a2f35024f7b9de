// Reads a segment as a whole: its stripes, its postings in order, its rows and its pages.
#pragma once

#include <functional>
#include <memory>

#include "index/stripe.h"

namespace pgk::index {

// With a tenant, only the stripes that may have it.
std::vector<StripeSummary> read_directory(Pages& pages, const Segment& segment,
                                          std::optional<Tenant> tenant = {});

// Calls use(blocks) for a stripe's pages at a time, and reads none of them afterwards.
void for_blocks(Pages& pages, const Segment& segment,
                const std::function<void(std::span<const Block>)>& use);

// Clears the rows that are dead, and returns how many the segment now has that are cleared.
// clear(rows) sets the item of each newly dead row to 0.
uint64_t clear_rows(Pages& pages, const Segment& segment,
                    const std::function<void(std::span<Row>)>& clear);

// Goes through the postings that are not cleared, with a few pages of memory.
class SegmentCursor {
 public:
  SegmentCursor(Pages& pages, const Segment& segment, const Features& features);

  // Null at the end; valid until the next call.
  const Posting* next();

 private:
  // Bytes of the stripe, read ahead.
  struct Window {
    const uint8_t* at(const Blob& blob, size_t offset, size_t size);

    size_t start = 0;
    std::vector<uint8_t> bytes;
  };

  bool next_text();

  Pages& pages_;
  Owner owner_;
  const Features& features_;
  std::vector<StripeSummary> directory_;
  size_t next_stripe_ = 0;
  std::unique_ptr<Stripe> stripe_;
  const Piece* piece_ = nullptr;
  uint32_t next_text_ = 0;
  Range rows_left_{};
  Window records_;
  Window rows_;
  Posting posting_{};
};

}  // namespace pgk::index

#include "index/segment.h"

#include <cstring>
#include <ranges>

namespace pgk::index {

std::vector<StripeSummary> read_directory(Pages& pages, const Segment& segment,
                                          std::optional<Tenant> tenant) {
  const Blob blob(pages, segment.owner, segment.directory);
  const size_t count =
      blob.size() / (sizeof(StripeSummary) + (pages.has_tenants() ? sizeof(TenantRange) : 0));
  expect(count > 0, "A segment has no stripe.");
  const auto first_that = [&](const auto& is_reached) {
    return *std::ranges::partition_point(
        std::views::iota(size_t{0}, count + 1), [&](size_t stripe) {
          TenantRange range{};
          if (stripe < count)
            blob.read(count * sizeof(StripeSummary) + stripe * sizeof(range), std::span(&range, 1));
          return stripe < count && !is_reached(range);
        });
  };
  const size_t first =
      tenant ? first_that([&](TenantRange range) { return range.last >= tenant; }) : 0;
  const size_t end =
      tenant ? first_that([&](TenantRange range) { return range.first > tenant; }) : count;
  auto directory =
      blob.read_items<StripeSummary>(first * sizeof(StripeSummary), std::max(first, end) - first);
  for (const StripeSummary& stripe : directory) {
    expect(stripe.least_size <= stripe.greatest_size &&
               (stripe.greatest_size <= kMaxTextBytes || stripe.greatest_size >= kTooLongSize),
           "A stripe has impossible sizes.");
  }
  return directory;
}

void for_blocks(Pages& pages, const Segment& segment,
                const std::function<void(std::span<const Block>)>& use) {
  const auto use_blob = [&](Block root) {
    std::vector<Block> blocks;
    Blob(pages, segment.owner, root).append_blocks(blocks);
    use(blocks);
  };
  for (const StripeSummary& stripe : read_directory(pages, segment)) use_blob(stripe.root);
  use_blob(segment.directory);
}

uint64_t clear_rows(Pages& pages, const Segment& segment,
                    const std::function<void(std::span<Row>)>& clear) {
  constexpr uint32_t kAtOnce = kPageBytes / sizeof(Row);
  const auto count_dead = [](std::span<const Row> rows) {
    return std::ranges::count_if(rows, &Row::is_dead);
  };
  uint64_t dead = 0;
  for (const StripeSummary& summary : read_directory(pages, segment)) {
    const Stripe stripe(pages, segment.owner, summary.root);
    const uint32_t count = stripe.header().row_count;
    for (uint32_t first = 0; first < count; first += kAtOnce) {
      const size_t at = stripe.row_at(first);
      auto rows = stripe.blob().read_items<Row>(at, std::min(kAtOnce, count - first));
      const auto before = count_dead(rows);
      clear(rows);
      const auto after = count_dead(rows);
      if (after > before) stripe.blob().overwrite(at, raw(std::span(rows)));
      dead += after;
    }
  }
  expect(dead <= segment.rows, "A segment has the wrong number of rows.");
  return dead;
}

SegmentCursor::SegmentCursor(Pages& pages, const Segment& segment, const Features& features)
    : pages_(pages),
      owner_(segment.owner),
      features_(features),
      directory_(read_directory(pages, segment)) {}

const uint8_t* SegmentCursor::Window::at(const Blob& blob, size_t offset, size_t size) {
  if (offset < start || offset + size > start + bytes.size()) {
    start = offset;
    bytes.resize(std::max(size, std::min(kPageBytes, blob.size() - offset)));
    blob.read(offset, std::span(bytes));
  }
  return &bytes[offset - start];
}

bool SegmentCursor::next_text() {
  if (!stripe_ || next_text_ == stripe_->header().text_count) {
    if (next_stripe_ == directory_.size()) return false;
    stripe_ = std::make_unique<Stripe>(pages_, owner_, directory_[next_stripe_++].root);
    piece_ = stripe_->pieces().data();
    next_text_ = 0;
    records_.bytes.clear();
    rows_.bytes.clear();
  }
  if (next_text_ == piece_->texts.end) ++piece_;
  const uint8_t* const record = records_.at(stripe_->blob(), piece_->record_at(next_text_++),
                                            piece_->width() + sizeof(uint32_t));
  const Bytes text(record + sizeof(uint32_t), piece_->length);
  posting_ = {piece_->size, features_.head(text), text, {}, piece_->tenant};
  rows_left_ = stripe_->rows_in(*piece_, record);
  return true;
}

const Posting* SegmentCursor::next() {
  while (!rows_left_.empty() || next_text()) {
    std::memcpy(&posting_.row,
                rows_.at(stripe_->blob(), stripe_->row_at(rows_left_.begin++), sizeof(Row)),
                sizeof(Row));
    if (!posting_.row.is_dead()) return &posting_;
  }
  return nullptr;
}

}  // namespace pgk::index

// What the index stores. postgres/index/README.md shows how the parts fit together.
//
// Every later release must read what this one wrote: a change here needs a new version.
#pragma once

#include <array>
#include <compare>
#include <type_traits>

#include "runtime/column.h"
#include "runtime/range.h"

namespace pgk::index {

// Version 3 is version 2 with tenants, and only an index that has those takes it.
constexpr uint32_t kVersion = 2;
constexpr uint32_t kVersionWithTenants = 3;

// The hash of a row's leading columns.
using Tenant = uint32_t;

// What a page holds after its headers.
constexpr size_t kPageBytes = 8128;

using Block = uint32_t;
// Names a segment or a pending list, and marks each of its pages. None is ever used twice.
using Owner = uint64_t;

constexpr Block kMetaBlock = 0;
constexpr Owner kMetaOwner = 1;

// What a text's symbols are. There is one operator class for each.
enum class Kind : uint32_t { kCharacters = 1, kTrigrams = 2 };

// A row's place in the table.
struct Row {
  uint16_t block_high;
  uint16_t block_low;
  uint16_t item;  // 0 once VACUUM has cleared it

  bool is_dead() const { return item == 0; }
  auto operator<=>(const Row&) const = default;
};

// A text's size is its number of symbols. Rows that have no score keep no text, and have these.
constexpr uint32_t kTooLongSize = UINT32_MAX - 1;
constexpr uint32_t kNullSize = UINT32_MAX;
constexpr uint32_t kMaxTextBytes = kMiB;

struct PendingList {
  Owner owner;
  uint64_t rows;
  uint32_t bytes;
  Block last;
};
constexpr uint32_t kMaxPendingBytes = 4 * kMiB;
// VACUUM clears a pending row by putting this in its item's high byte. One byte, since the item may
// lie on two pages.
constexpr uint8_t kClearedMark = 0xFF;

// Begins each page of a pending list, whose bytes go on up to the next page's start.
struct PendingLink {
  Block previous;
  uint32_t start;
};

struct Segment {
  Owner owner;
  uint64_t rows;  // with the dead ones
  uint64_t dead_rows;
  uint64_t bytes;  // that its rows would take in a pending list
  Block directory;
  uint32_t is_claimed;  // by a VACUUM, if one is running
};
constexpr size_t kMaxSegments = 160;

// A blob with the segments that the meta page has no room for. There is none if the count is 0.
struct Shelf {
  Owner owner;
  Block root;
  uint32_t count;
};

// What the locale made of the characters in a trigram index's rows. A character's group is the
// number that its bytes spell, without the last.
struct Letters {
  uint64_t fingerprint;  // of the words that these groups gave
  uint32_t is_outdated;  // if some rows are known to be in another locale's words
  uint32_t range_count;
  std::array<Range, 32> ranges;  // of groups; in order, and apart

  std::span<const Range> groups() const { return std::span(ranges).first(range_count); }
};

// Stored up to its last segment. Version 1 has no shelf and no letters.
struct Meta {
  uint32_t version;
  Kind kind;
  Owner next_owner;
  PendingList open;    // takes new rows
  PendingList sealed;  // on its way into a segment
  uint64_t segment_count;
  Shelf shelf;
  Letters letters;
  std::array<Segment, kMaxSegments> slots;

  std::span<Segment> segments() { return std::span(slots).first(segment_count); }
  std::span<const Segment> segments() const { return std::span(slots).first(segment_count); }
};

// A segment's directory is an array of these. With tenants, the same number of TenantRanges follow.
struct StripeSummary {
  Block root;
  uint32_t least_size;
  uint32_t greatest_size;
};

struct TenantRange {
  Tenant first;
  Tenant last;
};

// Begins a stripe. After it come a bit for each bitmap, set if it is stored; the pieces; and the
// head of every kFenceTexts-th text. With tenants, that of each piece follows.
struct StripeHeader {
  uint32_t bitmap_count;
  uint32_t text_count;
  uint32_t row_count;
  uint32_t piece_count;
  uint32_t records_at;
  uint32_t rows_at;  // even, so that no row's item lies on two pages
  uint32_t bitmaps_at;
};
constexpr uint32_t kFenceTexts = 128;
constexpr uint32_t kFewestBitmaps = 256;
constexpr uint32_t kMostBitmaps = 8192;

// With the fewest bitmaps, each fills a page.
constexpr uint32_t most_texts(uint32_t bitmap_count) {
  return 8 * kPageBytes * kFewestBitmaps / bitmap_count;
}

// A stripe's texts of one tenant, one size and one length in bytes.
struct StoredPiece {
  uint32_t size;
  uint32_t length;
  uint32_t text_count;
};

template <class T, size_t Size>
constexpr bool kHasNoPadding = std::has_unique_object_representations_v<T> && sizeof(T) == Size;
static_assert(kHasNoPadding<Row, 6> && kHasNoPadding<Meta, 360 + 40 * kMaxSegments> &&
              kHasNoPadding<StripeSummary, 12> && kHasNoPadding<StripeHeader, 28> &&
              kHasNoPadding<StoredPiece, 12> && kHasNoPadding<PendingLink, 8> &&
              sizeof(Meta) <= kPageBytes);

}  // namespace pgk::index

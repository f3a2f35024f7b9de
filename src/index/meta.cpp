#include "index/meta.h"

#include <cstring>

#include "index/letters.h"

namespace pgk::index {
namespace {

bool was_given(const Meta& meta, Owner owner) {
  return owner > kMetaOwner && owner < meta.next_owner;
}

}  // namespace

Meta empty_meta(Kind kind, bool has_tenants) {
  return {.version = has_tenants ? kVersionWithTenants : kVersion,
          .kind = kind,
          .next_owner = kMetaOwner + 2,
          .open = {.owner = kMetaOwner + 1}};
}

void decode_meta(Bytes stored, Kind kind, bool has_tenants, Meta& meta) {
  const auto take = [&](auto items) {
    expect(stored.size() >= items.size_bytes(), "The meta page is too short.");
    std::memcpy(items.data(), stored.data(), items.size_bytes());
    stored = stored.subspan(items.size_bytes());
  };
  take(writable(std::span(&meta, 1)).first(offsetof(Meta, shelf)));
  if (meta.version == 0 || meta.version > kVersionWithTenants) {
    throw Damage("Its format has version " + std::to_string(meta.version) +
                 ", and this release reads up to version " + std::to_string(kVersionWithTenants) +
                 ".");
  }
  expect(meta.kind == kind, "It was built for another operator class.");
  expect((meta.version == kVersionWithTenants) == has_tenants, "It was built for other columns.");
  expect(meta.segment_count <= kMaxSegments, "The meta page has too many segments.");
  meta.shelf = {};
  meta.letters = {};
  if (meta.version > 1) {
    take(std::span(&meta.shelf, 1));
    take(std::span(&meta.letters, 1));
  }
  take(meta.segments());

  expect(was_given(meta, meta.open.owner) &&
             (meta.sealed.bytes == 0 || was_given(meta, meta.sealed.owner)) &&
             std::max(meta.open.bytes, meta.sealed.bytes) <= kMaxPendingBytes,
         "The meta page has an impossible pending list.");
  expect(meta.shelf.count == 0 || was_given(meta, meta.shelf.owner),
         "The meta page has an impossible shelf.");
  expect(are_possible(meta.letters), "The meta page has impossible letters.");
  expect_possible(meta, meta.segments());
}

StoredMeta encode_meta(const Meta& meta) {
  StoredMeta stored;
  stored.size = 0;
  const auto put = [&](Bytes bytes) {
    std::ranges::copy(bytes, stored.bytes.begin() + stored.size);
    stored.size += bytes.size();
  };
  const uint32_t version = std::max(meta.version, meta.shelf.count > 0 ? kVersion : 0);
  put(raw_item(version));
  put(raw_item(meta).first(offsetof(Meta, shelf)).subspan(sizeof(version)));
  if (version > 1) {
    put(raw_item(meta.shelf));
    put(raw_item(meta.letters));
  }
  put(raw(meta.segments()));
  return stored;
}

void expect_possible(const Meta& meta, std::span<const Segment> segments) {
  for (const Segment& segment : segments) {
    expect(was_given(meta, segment.owner) && segment.dead_rows <= segment.rows,
           "The meta page has an impossible segment.");
  }
}

Meta read_meta(Pages& pages, Kind kind) {
  std::array<uint8_t, sizeof(Meta)> stored;
  const size_t size = pages.read_up_to(kMetaOwner, kMetaBlock, 0, stored);
  Meta meta;
  decode_meta(Bytes(stored).first(size), kind, pages.has_tenants(), meta);
  return meta;
}

bool names(const Meta& meta, Owner owner) {
  return owner == kMetaOwner || owner == meta.open.owner || owner == meta.sealed.owner ||
         owner == meta.shelf.owner ||
         std::ranges::count(meta.segments(), owner, &Segment::owner) > 0;
}

}  // namespace pgk::index

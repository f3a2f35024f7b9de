#include "index/meta.h"

#include <cstring>

namespace pgk::index {

Meta empty_meta(Kind kind) {
  return {.version = kVersion,
          .kind = kind,
          .next_owner = kMetaOwner + 2,
          .open = {.owner = kMetaOwner + 1}};
}

void decode_meta(Bytes stored, Kind kind, Meta& meta) {
  expect(stored.size() >= offsetof(Meta, slots), "The meta page is too short.");
  std::memcpy(&meta, stored.data(), std::min(stored.size(), sizeof(meta)));
  if (meta.version != kVersion) {
    throw Damage("Its format has version " + std::to_string(meta.version) +
                 ", and this release reads version " + std::to_string(kVersion) + ".");
  }
  expect(meta.kind == kind, "It was built for another operator class.");
  expect(meta.segment_count <= kMaxSegments && meta.stored_bytes() <= stored.size(),
         "The meta page has too many segments.");
  const auto was_given = [&](Owner owner) { return owner > kMetaOwner && owner < meta.next_owner; };
  expect(was_given(meta.open.owner) && (meta.sealed.bytes == 0 || was_given(meta.sealed.owner)) &&
             std::max(meta.open.bytes, meta.sealed.bytes) <= kMaxPendingBytes,
         "The meta page has an impossible pending list.");
  for (const Segment& segment : meta.segments()) {
    expect(was_given(segment.owner) && segment.dead_rows <= segment.rows,
           "The meta page has an impossible segment.");
  }
}

Meta read_meta(Pages& pages, Kind kind) {
  std::array<uint8_t, sizeof(Meta)> stored;
  const size_t size = pages.read_up_to(kMetaOwner, kMetaBlock, 0, stored);
  Meta meta;
  decode_meta(Bytes(stored).first(size), kind, meta);
  return meta;
}

uint64_t live_rows(const Meta& meta) {
  uint64_t rows = meta.open.rows + meta.sealed.rows;
  for (const Segment& segment : meta.segments()) rows += segment.rows - segment.dead_rows;
  return rows;
}

bool is_in_use(const Meta& meta, Owner owner) {
  return owner == kMetaOwner || owner == meta.open.owner || owner == meta.sealed.owner ||
         std::ranges::count(meta.segments(), owner, &Segment::owner) > 0;
}

}  // namespace pgk::index

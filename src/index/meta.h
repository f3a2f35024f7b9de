// The first page, which names all that a scan must read.
#pragma once

#include "index/pages.h"

namespace pgk::index {

Meta empty_meta(Kind kind, bool has_tenants);

// From the page's bytes, in any version.
void decode_meta(Bytes stored, Kind kind, bool has_tenants, Meta& meta);
Meta read_meta(Pages& pages, Kind kind);

struct StoredMeta {
  std::array<uint8_t, sizeof(Meta)> bytes;
  size_t size;

  operator Bytes() const { return {bytes.data(), size}; }  // NOLINT(google-explicit-constructor)
};
// In its own version, unless that has no place for its shelf.
StoredMeta encode_meta(const Meta& meta);

void expect_possible(const Meta& meta, std::span<const Segment> segments);
// Whether the page itself has that owner, leaving aside what is on its shelf.
bool names(const Meta& meta, Owner owner);

}  // namespace pgk::index

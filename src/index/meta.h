// The first page, which names all that a scan must read.
#pragma once

#include "index/pages.h"

namespace pgk::index {

Meta empty_meta(Kind kind);

// From the page's bytes, in any version.
void decode_meta(Bytes stored, Kind kind, Meta& meta);
Meta read_meta(Pages& pages, Kind kind);
// Also brings it up to this release's version.
inline Bytes encode_meta(Meta& meta) {
  meta.version = kVersion;
  return raw_item(meta).first(meta.stored_bytes());
}

void expect_possible(const Meta& meta, std::span<const Segment> segments);
// Whether the page itself has that owner, leaving aside what is on its shelf.
bool names(const Meta& meta, Owner owner);

}  // namespace pgk::index

// The first page, which names all that a scan must read.
#pragma once

#include "index/pages.h"

namespace pgk::index {

Meta empty_meta(Kind kind);

// From the page's bytes.
void decode_meta(Bytes stored, Kind kind, Meta& meta);
Meta read_meta(Pages& pages, Kind kind);
inline Bytes encode_meta(const Meta& meta) { return raw_item(meta).first(meta.stored_bytes()); }

// Those that VACUUM has not cleared.
uint64_t live_rows(const Meta& meta);
bool is_in_use(const Meta& meta, Owner owner);

}  // namespace pgk::index

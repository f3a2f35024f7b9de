// Which segments to merge, and merging them. A search pays for each segment, and a merge for each
// row that it moves.
#pragma once

#include <optional>

#include "index/features.h"

namespace pgk::index {

using Segments = std::vector<Segment>;

// Those to take along when a pending list becomes a segment. A row's insert waits for this, so they
// are small, unless VACUUM has stayed away for so long that the meta page is filling up.
Segments choose_for_insert(Segments available, size_t pending_bytes);
// So that most rows are in one segment, and few are dead. Perhaps none.
Segments choose_for_vacuum(Segments available);

// Leaves out the rows that are cleared. None if no row is left. It sorts `pending`.
std::optional<Segment> merge(Pages& pages, Features& features, Owner owner,
                             std::span<Entry> pending, const Segments& sources);

void replace_segments(Meta& meta, const Segments& sources, const std::optional<Segment>& merged);

}  // namespace pgk::index

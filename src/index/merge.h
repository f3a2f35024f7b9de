// Which segments to merge, and merging them. A search pays for each segment, and a merge for each
// row that it moves.
#pragma once

#include "index/features.h"
#include "index/shelf.h"

namespace pgk::index {

// Each source of a merge takes some memory.
constexpr size_t kMostSources = 256;

// Those to take along when a pending list becomes a segment. A row's insert waits for this, so they
// are always small.
Segments choose_for_insert(Segments available, size_t pending_bytes);
// So that most rows are in one segment, and few are dead. Perhaps none. Their live rows have at
// most `most_bytes`, as Segment::bytes counts them.
Segments choose_for_vacuum(Segments available, double most_bytes);

// Leaves out the rows that are cleared. None if no row is left. It sorts `pending`.
std::optional<Segment> merge(Pages& pages, Features& features, Owner owner,
                             std::span<Posting> pending, const Segments& sources);

}  // namespace pgk::index

// All of an index's segments: those in the meta page, and those on its shelf.
//
// An insert merges only small segments, so without VACUUM there is no limit to their number. The
// shelf takes the largest, which only VACUUM will merge.
#pragma once

#include <optional>
#include <vector>

#include "index/meta.h"

namespace pgk::index {

using Segments = std::vector<Segment>;

Segments read_shelf(Pages& pages, const Meta& meta);
Segments all_segments(Pages& pages, const Meta& meta);

// Whether the meta page leads to that owner now.
bool is_in_use(Pages& pages, Kind kind, Owner owner);

// Where the segments are after a merge. Nothing refers to a new shelf yet.
struct Arrangement {
  Segments slots;
  Shelf shelf;

  void store_in(Meta& meta) const;
};

// If the shelf must change, this writes another under `spare_owner`.
Arrangement replace_segments(Pages& pages, const Meta& meta, const Segments& sources,
                             const std::optional<Segment>& merged, Owner spare_owner);

// Stores its count of dead rows, if that segment is on the shelf. Needs no new page.
void note_dead_rows_on_shelf(Pages& pages, const Meta& meta, const Segment& counted);

}  // namespace pgk::index

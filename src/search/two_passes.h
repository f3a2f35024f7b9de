// Scans a large search in two passes, each over the order in which most tiles can be skipped.
//
// Texts are sorted by their first characters, since a common prefix raises a score. So the pairs
// that start alike are in a few tiles, and most of the best matches are among them. The first pass
// takes only those.
//
// All other pairs have no prefix, and so what they score depends on their features alone. For the
// second pass, both sides are sorted again, by their most telling features. A tile's targets then
// agree in many of those, and so do a task's queries, which rules out most tiles unread; the more
// so since the first pass has raised the cutoffs.
#pragma once

#include "search/scan.h"

namespace pgk::search {

// What the second pass needs of a device.
struct SecondPass {
  // With fewer pairs than this for each text, sorting again costs more than it saves.
  size_t pairs_per_text;
  // Whether all of a task's queries take as long as its slowest. Then sorting them by cutoff is
  // worth a second pass even where the targets stay as they are.
  bool skips_by_task;
  std::function<bool()> has_room;
  std::function<std::unique_ptr<Scanner>(const TiledTargets&)> make_scanner;
};

std::unique_ptr<Scanner> in_two_passes(Context& context, const TiledTargets& targets,
                                       SecondPass second);

// Before the targets are shared by scanners that have so many queries in all, so that they are
// sorted only once.
void keep_second_order(Context& context, TiledTargets& targets, size_t queries,
                       size_t pairs_per_text);

}  // namespace pgk::search

#include "index/shelf.h"

#include "index/blob.h"

namespace pgk::index {
namespace {

// Every insert copies and logs the meta page. Past this many, all but half as many are shelved.
constexpr size_t kEnoughSlots = 64;
static_assert(kEnoughSlots <= kMaxSegments);

size_t remove(Segments& segments, const Segments& sources) {
  return std::erase_if(segments, [&](const Segment& segment) {
    return std::ranges::count(sources, segment.owner, &Segment::owner) > 0;
  });
}

}  // namespace

Segments read_shelf(Pages& pages, const Meta& meta) {
  if (meta.shelf.count == 0) return {};
  Segments shelved =
      Blob(pages, meta.shelf.owner, meta.shelf.root).read_items<Segment>(0, meta.shelf.count);
  expect_possible(meta, shelved);
  return shelved;
}

Segments all_segments(Pages& pages, const Meta& meta) {
  Segments all = read_shelf(pages, meta);
  all.insert(all.end(), meta.segments().begin(), meta.segments().end());
  return all;
}

bool is_in_use(Pages& pages, Kind kind, Owner owner) {
  while (true) {
    try {
      const Meta meta = read_meta(pages, kind);
      return names(meta, owner) ||
             std::ranges::count(read_shelf(pages, meta), owner, &Segment::owner) > 0;
    } catch (const PageReused&) {
    }
  }
}

void Arrangement::store_in(Meta& meta) const {
  meta.shelf = shelf;
  meta.segment_count = slots.size();
  std::ranges::copy(slots, meta.slots.begin());
}

Arrangement replace_segments(Pages& pages, const Meta& meta, const Segments& sources,
                             const std::optional<Segment>& merged, Owner spare_owner) {
  Segments slots(meta.segments().begin(), meta.segments().end());
  const size_t sources_on_shelf = sources.size() - remove(slots, sources);
  if (merged) slots.push_back(*merged);
  if (sources_on_shelf == 0 && slots.size() <= kEnoughSlots) return {slots, meta.shelf};

  Segments shelved = read_shelf(pages, meta);
  expect(remove(shelved, sources) == sources_on_shelf, "A segment was lost during a merge.");
  if (slots.size() > kEnoughSlots) {
    std::ranges::sort(slots, {}, &Segment::bytes);
    shelved.insert(shelved.end(), slots.begin() + kEnoughSlots / 2, slots.end());
    slots.resize(kEnoughSlots / 2);
  }
  if (shelved.empty()) return {slots, {}};
  const Block root = Blob::write(pages, spare_owner, raw(std::span(shelved)));
  return {slots, {spare_owner, root, static_cast<uint32_t>(shelved.size())}};
}

void note_dead_rows_on_shelf(Pages& pages, const Meta& meta, const Segment& counted) {
  const Segments shelved = read_shelf(pages, meta);
  const auto found = std::ranges::find(shelved, counted.owner, &Segment::owner);
  if (found == shelved.end()) return;
  const size_t at = (found - shelved.begin()) * sizeof(Segment) + offsetof(Segment, dead_rows);
  Blob(pages, meta.shelf.owner, meta.shelf.root).overwrite(at, raw_item(counted.dead_rows));
}

}  // namespace pgk::index

#include "index/merge.h"

#include <deque>

#include "index/segment.h"
#include "index/segment_writer.h"

namespace pgk::index {
namespace {

// About 50,000 names, which take some 20 ms.
constexpr double kMostForInsert = 1.25 * kMiB;
// A running VACUUM may have claimed as many again, and the meta page must hold both.
constexpr size_t kTooManySegments = 64;
static_assert(2 * kTooManySegments < kMaxSegments);

double dead_share(const Segment& segment) { return share(segment.dead_rows, segment.rows); }

double live_bytes(const Segment& segment) {
  return static_cast<double>(segment.bytes) * (1 - dead_share(segment));
}

// Sorts them, and returns how many there are up to the largest for which
// is_due(segment, bytes of all that is smaller) holds.
template <class IsDue>
size_t count_due(Segments& segments, double smaller, const IsDue& is_due) {
  std::ranges::sort(segments, {}, live_bytes);
  size_t count = 0;
  for (size_t i = 0; i < segments.size(); ++i) {
    if (is_due(segments[i], smaller)) count = i + 1;
    smaller += live_bytes(segments[i]);
  }
  return count;
}

}  // namespace

Segments choose_for_insert(Segments available, size_t pending_bytes) {
  // Four of a size become one.
  size_t count = count_due(available, static_cast<double>(pending_bytes),
                           [](const Segment& segment, double smaller) {
                             return smaller >= 2.5 * live_bytes(segment) &&
                                    smaller + live_bytes(segment) <= kMostForInsert;
                           });
  if (available.size() - count >= kTooManySegments) count += kTooManySegments / 4;
  available.resize(count);
  return available;
}

Segments choose_for_vacuum(Segments available) {
  available.resize(count_due(available, 0, [](const Segment& segment, double smaller) {
    return smaller >= live_bytes(segment) / 4 || dead_share(segment) >= 1.0 / 3;
  }));
  return available;
}

std::optional<Segment> merge(Pages& pages, Features& features, Owner owner,
                             std::span<Entry> pending, const Segments& sources) {
  std::sort(pending.begin(), pending.end());
  struct Input {
    const Entry* entry;
    SegmentCursor* cursor;  // null for the pending entries
  };
  std::deque<SegmentCursor> cursors;
  std::vector<Input> heap;
  const auto is_later = [](const Input& a, const Input& b) { return *b.entry < *a.entry; };
  const auto advance = [&](SegmentCursor* cursor) {
    const Entry* entry = nullptr;
    if (cursor != nullptr) {
      entry = cursor->next();
    } else if (!pending.empty()) {
      entry = &std::exchange(pending, pending.subspan(1)).front();
    }
    if (entry == nullptr) return;
    heap.push_back({entry, cursor});
    std::ranges::push_heap(heap, is_later);
  };
  advance(nullptr);
  for (const Segment& source : sources) advance(&cursors.emplace_back(pages, source, features));

  SegmentWriter writer(pages, owner, features);
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, is_later);
    const Input first = heap.back();
    heap.pop_back();
    writer.add(*first.entry);
    advance(first.cursor);
  }
  return writer.finish();
}

void replace_segments(Meta& meta, const Segments& sources, const std::optional<Segment>& merged) {
  const auto removed = std::ranges::remove_if(meta.segments(), [&](const Segment& segment) {
    return std::ranges::count(sources, segment.owner, &Segment::owner) > 0;
  });
  expect(removed.size() == sources.size(), "A segment was lost during a merge.");
  meta.segment_count -= removed.size();
  if (!merged) return;
  expect(meta.segment_count < kMaxSegments, "The meta page has too many segments.");
  meta.slots[meta.segment_count++] = *merged;
}

}  // namespace pgk::index

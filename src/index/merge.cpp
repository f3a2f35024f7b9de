#include "index/merge.h"

#include <deque>

#include "index/segment.h"
#include "index/segment_writer.h"

namespace pgk::index {
namespace {

// About 50,000 names, which take some 20 ms.
constexpr double kMostForInsert = 1.25 * kMiB;

double dead_share(const Segment& segment) { return share(segment.dead_rows, segment.rows); }

double live_bytes(const Segment& segment) {
  return static_cast<double>(segment.bytes) * (1 - dead_share(segment));
}

// The smallest, up to the largest for which is_due(segment, bytes of all that is smaller) holds and
// with which they stay within `most_bytes`.
template <class IsDue>
Segments smallest_due(Segments segments, double smaller, double most_bytes, const IsDue& is_due) {
  std::ranges::sort(segments, {}, live_bytes);
  size_t count = 0;
  for (size_t i = 0; i < std::min(segments.size(), kMostSources); ++i) {
    const double together = smaller + live_bytes(segments[i]);
    if (together <= most_bytes && is_due(segments[i], smaller)) count = i + 1;
    smaller = together;
  }
  segments.resize(count);
  return segments;
}

}  // namespace

Segments choose_for_insert(Segments available, size_t pending_bytes) {
  // Four of a size become one.
  return smallest_due(
      std::move(available), static_cast<double>(pending_bytes), kMostForInsert,
      [](const Segment& segment, double smaller) { return smaller >= 2.5 * live_bytes(segment); });
}

Segments choose_for_vacuum(Segments available, double most_bytes) {
  return smallest_due(std::move(available), 0, most_bytes,
                      [](const Segment& segment, double smaller) {
                        return smaller >= live_bytes(segment) / 4 || dead_share(segment) >= 1.0 / 3;
                      });
}

std::optional<Segment> merge(Pages& pages, Features& features, Owner owner,
                             std::span<Posting> pending, const Segments& sources) {
  std::sort(pending.begin(), pending.end());
  struct Input {
    const Posting* posting;
    SegmentCursor* cursor;  // null for the pending postings
  };
  std::deque<SegmentCursor> cursors;
  std::vector<Input> heap;
  const auto is_later = [](const Input& a, const Input& b) { return *b.posting < *a.posting; };
  const auto advance = [&](SegmentCursor* cursor) {
    const Posting* posting = nullptr;
    if (cursor != nullptr) {
      posting = cursor->next();
    } else if (!pending.empty()) {
      posting = &std::exchange(pending, pending.subspan(1)).front();
    }
    if (posting == nullptr) return;
    heap.push_back({posting, cursor});
    std::ranges::push_heap(heap, is_later);
  };
  advance(nullptr);
  for (const Segment& source : sources) advance(&cursors.emplace_back(pages, source, features));

  SegmentWriter writer(pages, owner, features);
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, is_later);
    const Input first = heap.back();
    heap.pop_back();
    writer.add(*first.posting);
    advance(first.cursor);
  }
  return writer.finish();
}

}  // namespace pgk::index

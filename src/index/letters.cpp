#include "index/letters.h"

#include <vector>

namespace pgk::index {

bool are_possible(const Letters& letters) {
  if (letters.range_count > letters.ranges.size()) return false;
  uint32_t least = 0;
  for (const Range range : letters.groups()) {
    if (range.begin < least || range.empty() || range.end > group_of(UINT32_MAX) + 1) return false;
    least = range.end + 1;
  }
  return true;
}

bool add_groups(Letters& letters, Range groups) {
  const std::span<const Range> known = letters.groups();
  const auto first = std::ranges::lower_bound(known, groups.begin, {}, &Range::end);
  const auto last = std::ranges::upper_bound(known, groups.end, {}, &Range::begin);
  if (first != last) {
    if (first->begin <= groups.begin && groups.end <= first->end) return false;
    groups = {std::min(groups.begin, first->begin), std::max(groups.end, (last - 1)->end)};
  }
  std::vector<Range> ranges(known.begin(), first);
  ranges.push_back(groups);
  ranges.insert(ranges.end(), last, known.end());
  const auto gap_before = [&](size_t i) { return ranges[i].begin - ranges[i - 1].end; };
  if (ranges.size() > letters.ranges.size()) {
    size_t closest = 1;
    for (size_t i = 2; i < ranges.size(); ++i) {
      if (gap_before(i) < gap_before(closest)) closest = i;
    }
    ranges[closest - 1].end = ranges[closest].end;
    ranges.erase(ranges.begin() + static_cast<ptrdiff_t>(closest));
  }
  std::ranges::copy(ranges, letters.ranges.begin());
  letters.range_count = ranges.size();
  return true;
}

}  // namespace pgk::index

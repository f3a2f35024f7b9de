#include "search/tasks.h"

namespace pgk::jaro_winkler {
namespace {

uint32_t tile_of(std::span<const Tile> tiles, uint32_t column) {
  return std::ranges::partition_point(tiles,
                                      [&](const Tile& t) { return t.columns.end <= column; }) -
         tiles.begin();
}

// One task for all columns of these rows. Adds the rows that take part to `active`.
Task cover(const Haystack& haystack, const Scan& scan, Range rows, size_t& active) {
  const Records records = scan.rows.view();
  Task task{.rows = {kNone, 0}, .columns = {kNone, 0}};
  for (uint32_t row = rows.begin; row < rows.end; ++row) {
    if (!scan.lengths.contains(records.longest_field(row))) continue;
    ++active;
    task.rows = {std::min(task.rows.begin, row), row + 1};
    task.columns = {std::min(task.columns.begin, scan.ranges[row].begin),
                    std::max(task.columns.end, scan.ranges[row].end)};
    task.heads.include(records.records[row].head);
  }
  if (task.columns.empty()) return {};

  task.tiles = {tile_of(haystack.tiles, task.columns.begin),
                tile_of(haystack.tiles, task.columns.end - 1) + 1};
  const auto& columns = haystack.columns.records;
  const auto place = haystack.filtered
                         ? std::lower_bound(columns.begin(), columns.end(),
                                            records.records[task.rows.begin], InRecordOrder())
                         : columns.begin();
  task.first_tile = tile_of(haystack.tiles, place - columns.begin());
  return task;
}

}  // namespace

Plan plan_tasks(Context& context, const Haystack& haystack, const Scan& scan, uint32_t task_rows,
                size_t wanted_tasks) {
  const size_t rows = scan.rows.size();
  std::vector<Task> covers(ceil_div(rows, task_rows));
  std::atomic<size_t> active = 0;
  context.for_ranges(covers.size(), ceil_div(kGrain, task_rows), [&](size_t begin, size_t end) {
    size_t found = 0;
    for (size_t i = begin; i < end; ++i) {
      const Range range = Range::of(i * task_rows, std::min(rows, (i + 1) * task_rows));
      covers[i] = cover(haystack, scan, range, found);
    }
    active += found;
  });

  size_t tiles = 0;
  for (const Task& task : covers) tiles += task.tiles.size();
  if (tiles == 0) return {};
  // Tasks that share rows each have heaps for them.
  const size_t heap_pairs = std::min<size_t>(rows, task_rows) * scan.keep;
  const size_t room = std::min(kPairBatch, spare_pairs(context));
  if (heap_pairs > 0) wanted_tasks = std::clamp<size_t>(room / heap_pairs, 1, wanted_tasks);
  const uint32_t most_tiles = ceil_div(tiles, wanted_tasks);

  Plan plan{.share_per_visit = share(active, rows) / (2 * static_cast<double>(tiles))};
  for (const Task& task : covers) {
    for (uint32_t begin = task.tiles.begin; begin < task.tiles.end; begin += most_tiles) {
      plan.tasks.push_back(task.within({begin, begin + most_tiles}));
    }
  }
  return plan;
}

}  // namespace pgk::jaro_winkler

#include "search/tasks.h"

namespace pgk::search {
namespace {

uint32_t tile_of(std::span<const Tile> tiles, uint32_t target) {
  return std::ranges::partition_point(tiles,
                                      [&](const Tile& t) { return t.targets.end <= target; }) -
         tiles.begin();
}

// One task for all targets of these queries. Adds the queries that take part to `active`.
Task cover(const TiledTargets& prepared, const Scan& scan, Range queries, size_t& active) {
  const TextsView texts = scan.queries.view();
  Task task{.queries = {kNone, 0}, .targets = {kNone, 0}, .outline = {.cutoff = kSatisfied}};
  for (uint32_t query = queries.begin; query < queries.end; ++query) {
    if (!scan.lengths.contains(texts.longest_field(query))) continue;
    ++active;
    if (scan.ranges[query].empty() || scan.cutoffs[query] == kSatisfied) continue;
    task.queries = {std::min(task.queries.begin, query), query + 1};
    task.targets = {std::min(task.targets.begin, scan.ranges[query].begin),
                    std::max(task.targets.end, scan.ranges[query].end)};
    Outline& outline = task.outline;
    const int length = texts.texts[query].length;
    task.has_one_length =
        query == task.queries.begin || (task.has_one_length && length == outline.length);
    outline.length = length;
    outline.heads.include(texts.texts[query].head);
    outline.bits.include(first_word(texts, prepared.traits(), query));
    outline.cutoff = std::min(outline.cutoff, scan.cutoffs[query]);
  }
  if (task.targets.empty()) return {};

  task.tiles = {tile_of(prepared.tiles(), task.targets.begin),
                tile_of(prepared.tiles(), task.targets.end - 1) + 1};
  const auto& targets = prepared.texts().texts;
  // Texts that share no prefix have nothing to gain from where they start.
  const auto place = prepared.is_filtered() && scan.prefixes.end > 1
                         ? std::lower_bound(targets.begin(), targets.end(),
                                            texts.texts[task.queries.begin], InTextOrder())
                         : targets.begin();
  task.first_tile = tile_of(prepared.tiles(), place - targets.begin());
  return task;
}

}  // namespace

Plan plan_tasks(Context& context, const TiledTargets& prepared, const Scan& scan,
                uint32_t task_queries, size_t wanted_tasks) {
  const size_t queries = scan.part.size();
  std::vector<Task> covers(ceil_div(queries, task_queries));
  std::atomic<size_t> active = 0;
  context.for_ranges(covers.size(), ceil_div(kGrain, task_queries), [&](size_t begin, size_t end) {
    size_t found = 0;
    for (size_t i = begin; i < end; ++i) {
      const size_t first = scan.part.begin + i * task_queries;
      covers[i] = cover(prepared, scan, Range::of(first, first + task_queries) & scan.part, found);
    }
    active += found;
  });

  size_t tiles = 0;
  for (const Task& task : covers) tiles += task.tiles.size();
  if (tiles == 0) return {};
  // Tasks that share queries each have heaps for them.
  const size_t heap_pairs = std::min<size_t>(queries, task_queries) * scan.keep;
  const size_t room = scan.batch_pairs();
  if (heap_pairs > 0) wanted_tasks = std::clamp<size_t>(room / heap_pairs, 1, wanted_tasks);
  const uint32_t most_tiles = ceil_div(tiles, wanted_tasks);

  Plan plan{.share_per_visit = share(active, queries) / (2 * static_cast<double>(tiles))};
  for (const Task& task : covers) {
    for (uint32_t begin = task.tiles.begin; begin < task.tiles.end; begin += most_tiles) {
      plan.tasks.push_back(task.within({begin, begin + most_tiles}));
    }
  }
  return plan;
}

}  // namespace pgk::search

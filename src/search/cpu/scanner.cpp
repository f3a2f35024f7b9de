// The search on the cores: each task filters a tile, then scores what is left, pair by pair.
#include "search/cpu/filter.h"
#include "search/cpu/task.h"
#include "search/tasks.h"

namespace pgk::jaro_winkler {
namespace {

class CpuScanner : public Scanner {
 public:
  CpuScanner(Context& context, const PreparedTargets& prepared)
      : context_(context), prepared_(prepared), bitmaps_(make_bitmaps(context, prepared)) {}

  // Works in rounds: tasks pause once a batch of pairs is waiting, since only the job's own
  // thread may wait for the reader.
  void scan(const Scan& scan) override {
    const Plan plan = make_plan(scan);
    std::vector<Cursor> open;
    open.reserve(plan.tasks.size());
    for (const Task& task : plan.tasks) open.push_back({&task});

    while (!open.empty()) {
      std::atomic<size_t> waiting = 0;
      // From the last, whose queries are the longest, so that the last to finish are short.
      context_.for_each(open.size(), [&](size_t i) {
        if (waiting < batch_pairs_) resume(scan, plan, open[open.size() - 1 - i], waiting);
      });
      for (Cursor& cursor : open) {
        if (!cursor.found.empty()) scan.consume(std::exchange(cursor.found, {}));
      }
      std::erase_if(open,
                    [](const Cursor& cursor) { return cursor.visit == cursor.task->visits(); });
    }
  }

 private:
  struct Cursor {
    const Task* task;
    uint32_t visit = 0;
    std::vector<Pair> found = {};
  };

  Plan make_plan(const Scan& scan) const {
    const size_t threads = context_.threads();
    // Without heaps, each thread may add a whole tile's pairs to a full batch.
    const size_t queries =
        scan.keep > 0 ? kCpuTaskQueries : spare_pairs(context_) / (threads * kTileTargets);
    return plan_tasks(context_, prepared_, scan, std::clamp<size_t>(queries, 1, kCpuTaskQueries),
                      threads == 1 ? 1 : kCpuTasksPerThread * threads);
  }

  // Runs a task to its end or, if it keeps all pairs, until enough are waiting.
  void resume(const Scan& scan, const Plan& plan, Cursor& cursor, std::atomic<size_t>& waiting) {
    constexpr uint32_t kVisitsPerReport = 64;
    const Task& task = *cursor.task;
    TaskState state{context_,
                    prepared_,
                    scan,
                    task.queries,
                    FilterQueries(prepared_, scan, task),
                    Pattern(prepared_.alphabet_size),
                    cursor.found};
    std::fill_n(state.filter_queries.cutoffs.begin(), task.queries.size(), scan.cutoff);
    cursor.found.assign(size_t{task.queries.size()} * scan.keep, kNoPair);

    Survivors survivors;
    uint32_t reported = cursor.visit;
    const auto report = [&] {
      scan.advance(plan.share_per_visit * (cursor.visit - reported));
      reported = cursor.visit;
    };
    while (cursor.visit < task.visits() && waiting < batch_pairs_) {
      const uint32_t visit = cursor.visit++;
      if (cursor.visit - reported >= kVisitsPerReport) report();
      const uint32_t index = task.tile_at(visit);
      const Tile& tile = prepared_.tiles[index];
      if (!task.is_due(visit, tile)) continue;

      context_.check();
      if (prepared_.rules.weights.empty()) {
        filter_texts(state.filter_queries, prepared_.rules.scoring, tile,
                     bitmaps_.empty() ? nullptr : &bitmaps_[index], survivors);
      } else {
        filter_records(state.filter_queries, prepared_, tile, survivors);
      }
      if (survivors.count == 0) continue;
      const size_t before = cursor.found.size();
      score_survivors(state, tile, survivors);
      report();
      if (cursor.found.size() > before) waiting += cursor.found.size() - before;
    }
    report();
    if (scan.keep > 0)
      std::erase_if(cursor.found, [](const Pair& pair) { return pair.query == kNone; });
  }

  Context& context_;
  const PreparedTargets prepared_;
  const Buffer<TileBitmaps> bitmaps_;
  const size_t batch_pairs_ = std::min(kPairBatch, spare_pairs(context_));
};

}  // namespace

std::unique_ptr<Scanner> cpu_scanner(Context& context, const PreparedTargets& prepared) {
  return std::make_unique<CpuScanner>(context, prepared);
}

}  // namespace pgk::jaro_winkler

// The scan on the CPU: each task goes through its tiles, and the measure's matcher searches each.
#include "search/cpu/batches.h"
#include "search/cpu/task.h"
#include "search/two_passes.h"

namespace pgk::search {
namespace {

class CpuScanner : public Scanner {
 public:
  CpuScanner(Context& context, const TiledTargets& prepared)
      : context_(context), prepared_(prepared), matcher_(prepared.cpu_matcher(context)) {}

  void scan(const Scan& scan) override {
    const Plan plan = make_plan(scan);
    std::vector<Cursor> open;
    open.reserve(plan.tasks.size());
    // From the last, whose queries are the longest, so that the last to finish are short.
    for (size_t i = plan.tasks.size(); i-- > 0;)
      open.push_back({&plan.tasks[i], Pairs(&context_.memory)});
    run_in_batches(
        context_, std::move(open), scan.batch_pairs(),
        [&](Cursor& cursor, Waiting& waiting) { resume(scan, plan, cursor, waiting); },
        scan.consume);
  }

  uint64_t pairs_scored() const override { return pairs_scored_; }

 private:
  struct Cursor {
    const Task* task;
    Pairs found;
    uint32_t visit = 0;

    bool is_done() const { return visit == task->visits(); }
  };

  Plan make_plan(const Scan& scan) const {
    const size_t threads = context_.threads();
    // Without heaps, each thread may add a whole tile's pairs to a full batch.
    const size_t tile_size = std::min<size_t>(kTileTargets, prepared_.texts().size() + 1);
    const bool all_fit = scan.part.size() * prepared_.texts().size() <= scan.spare_pairs;
    const size_t queries =
        scan.keep > 0 || all_fit ? kCpuTaskQueries : scan.spare_pairs / (threads * tile_size);
    const size_t visits = scan.part.size() * prepared_.tiles().size();
    const size_t worth_sharing =
        prepared_.is_filtered() ? visits / kFewestTaskVisits + 1 : SIZE_MAX;
    return plan_tasks(context_, prepared_, scan, std::clamp<size_t>(queries, 1, kCpuTaskQueries),
                      threads == 1 ? 1 : std::min(kCpuTasksPerThread * threads, worth_sharing));
  }

  // Runs a task to its end or, if it keeps all pairs, until enough are waiting.
  void resume(const Scan& scan, const Plan& plan, Cursor& cursor, Waiting& waiting) {
    constexpr uint32_t kVisitsPerReport = 64;
    const Task& task = *cursor.task;
    CpuTask state(context_, prepared_, scan, task, cursor.found);
    const std::unique_ptr<TaskMatcher> matcher = matcher_->begin(state);
    cursor.found.assign(state.count * scan.keep, kNoPair);

    uint32_t reported = cursor.visit;
    const auto report = [&] {
      scan.advance(plan.share_per_visit * (cursor.visit - reported));
      reported = cursor.visit;
    };
    while (cursor.visit < task.visits() && waiting < scan.batch_pairs()) {
      const uint32_t visit = cursor.visit++;
      if (cursor.visit - reported >= kVisitsPerReport) report();
      const uint32_t tile = task.tile_at(visit);
      if (!task.is_due(visit, prepared_.tiles()[tile], scan.prefixes)) continue;

      context_.check();
      const size_t found = cursor.found.size();
      const uint64_t scored = state.pairs_scored;
      matcher->match(tile);
      if (state.pairs_scored > scored) report();
      if (cursor.found.size() > found) waiting += cursor.found.size() - found;
    }
    report();
    pairs_scored_ += state.pairs_scored;
    if (scan.keep == 0) return;
    for (size_t place = 0; place < state.count; ++place) {
      const Pair& worst = cursor.found[place * scan.keep];
      if (worst.query != kNone)
        raise(scan.cutoffs[state.first + place], scan.first_found ? kSatisfied : worst.score);
    }
    std::erase_if(cursor.found, [](const Pair& pair) { return pair.query == kNone; });
  }

  // Other tasks may have the same query.
  static void raise(double& cutoff, double score) {
    double seen = Relaxed(cutoff).load();
    while (seen < score && !Relaxed(cutoff).replace(seen, score)) {
    }
  }

  Context& context_;
  const TiledTargets& prepared_;
  const std::shared_ptr<const CpuMatcher> matcher_;
  std::atomic<uint64_t> pairs_scored_ = 0;
};

}  // namespace

std::unique_ptr<Scanner> Measure::cpu_scanner(Context& context, const TiledTargets& targets) const {
  return in_two_passes(context, targets,
                       {cpu_two_pass_pairs, false, [] { return true; },
                        [&context](const TiledTargets& tiled) {
                          return std::make_unique<CpuScanner>(context, tiled);
                        }});
}

}  // namespace pgk::search

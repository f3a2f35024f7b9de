#include "measures/tfidf/cpu.h"

#include "runtime/parallel.h"
#include "search/cpu/batches.h"

namespace pgk::tfidf {
namespace {

// Whether the query is done. A window with too many pairs is tried again, smaller.
bool find_all(QuerySearch& search, uint32_t& places_done, const Pairs& found, size_t most_pairs) {
  const Range places = search.places();
  for (uint32_t size = kCpuWindow; places_done < places.size();) {
    const uint32_t begin = places.begin + places_done;
    const Range window = places & Range{begin, begin + size};
    if (search.find_all(window, most_pairs)) {
      places_done += window.size();
    } else if (2 * found.size() >= most_pairs) {
      return false;
    } else {
      size = std::max<size_t>(window.size() / 4, most_pairs / 2);
    }
  }
  places_done = 0;
  return true;
}

}  // namespace

CpuScanner::CpuScanner(Context& context, const Weights& weights,
                       const search::TiledTargets& targets)
    : context_(context), lists_(context, weights, targets.texts(), targets.is_filtered()) {}

void CpuScanner::scan(const search::Scan& scan) {
  this->scan(scan, parallel_map(context_, scan.part.size(),
                                [&](uint32_t i) { return scan.part.begin + i; }));
}

void CpuScanner::scan(const search::Scan& scan, std::span<const uint32_t> queries) {
  constexpr size_t kFewestPairs = 1024;
  if (queries.empty()) return;
  if (!bitmaps_) bitmaps_ = std::make_unique<Bitmaps>(context_, lists_);
  const size_t threads = context_.threads();
  const size_t task_size = std::clamp<size_t>(
      queries.size() / (search::kCpuTasksPerThread * threads), 1, search::kCpuTaskQueries);
  const size_t most_pairs = std::max(scan.batch_pairs() / threads, kFewestPairs);
  std::vector<Task> open;
  open.reserve(ceil_div(queries.size(), task_size));
  // From the last, which are the longest, so that the last to finish are short.
  while (!queries.empty()) {
    const size_t size = std::min(task_size, queries.size());
    open.push_back({queries.last(size), Pairs(&context_.memory)});
    queries = queries.first(queries.size() - size);
  }

  search::run_in_batches(
      context_, std::move(open), scan.batch_pairs(),
      [&](Task& task, search::Waiting& waiting) {
        resume(scan, task, most_pairs);
        waiting += task.found.size();
      },
      scan.consume);
}

void CpuScanner::resume(const search::Scan& scan, Task& task, size_t most_pairs) {
  std::unique_ptr<QuerySearch> search = borrow_search();
  size_t done = 0;
  for (; done < task.queries.size() && task.found.size() < most_pairs; ++done) {
    const uint32_t query = task.queries[done];
    if (scan.cutoffs[query] == search::kSatisfied) continue;
    search->begin(scan, query, task.found);
    if (scan.keep > 0) {
      scan.cutoffs[query] = search->find_best();
    } else if (!find_all(*search, task.places_done, task.found, most_pairs)) {
      break;
    }
  }
  task.queries = task.queries.subspan(done);
  pairs_scored_ += search->take_pairs_scored();
  scan.advance(share(done, scan.part.size()));
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(search));
}

std::unique_ptr<QuerySearch> CpuScanner::borrow_search() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return std::make_unique<QuerySearch>(context_, lists_, *bitmaps_);
  std::unique_ptr<QuerySearch> search = std::move(idle_.back());
  idle_.pop_back();
  return search;
}

}  // namespace pgk::tfidf

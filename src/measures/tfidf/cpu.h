// The scan on the CPU: shares the queries among the cores, and hands on their pairs in batches.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "measures/tfidf/query_search.h"

namespace pgk::tfidf {

class CpuScanner : public search::Scanner {
 public:
  // Keeps all three.
  CpuScanner(Context& context, const Weights& weights, const search::TiledTargets& targets);

  void scan(const search::Scan& scan) override;
  // Only these of its queries.
  void scan(const search::Scan& scan, std::span<const uint32_t> queries);
  uint64_t pairs_scored() const override { return pairs_scored_; }

  const Lists& lists() const { return lists_; }

 private:
  struct Task {
    std::span<const uint32_t> queries;  // those that are left
    Pairs found;
    uint32_t places_done = 0;  // of the first

    bool is_done() const { return queries.empty(); }
  };

  void resume(const search::Scan& scan, Task& task, size_t most_pairs);
  std::unique_ptr<QuerySearch> borrow_search();

  Context& context_;
  const Lists lists_;
  std::unique_ptr<Bitmaps> bitmaps_;  // from the first scan on, which a GPU may never ask for
  std::atomic<uint64_t> pairs_scored_ = 0;
  std::mutex mutex_;
  std::vector<std::unique_ptr<QuerySearch>> idle_;
};

}  // namespace pgk::tfidf

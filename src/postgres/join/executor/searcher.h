// The node's search session, which ends with the query even if that fails, and what it has used.
#pragma once

#include "postgres/engine/call.h"
#include "postgres/join/join_plan.h"

namespace pgk::postgres {
class SearchSession;
}

namespace pgk::postgres::join {

struct SearchTotals {
  int64 batches = 0;
  uint64 pairs_scored = 0;
  search::Effort effort;
  double kernel_seconds = 0;
  bool on_gpu = false;
};

class Searcher {
 public:
  Searcher() {
    at_reset(CurrentMemoryContext, [this] { close(); });
  }
  Searcher(const Searcher&) = delete;

  bool is_open() const { return session_ != nullptr; }
  // The targets must stay as they are until close().
  void open(const measures::Comparison& comparison, const Side& targets);
  void announce(const search::Batch& sample, size_t queries_to_come);
  void ask(const search::Batch& batch, size_t queries_to_come);
  std::span<const search::Pair> take();
  // Gives up the batch that is being taken, and with it the session.
  void interrupt();
  void close();

  // These two make one call of a run, for pg_kernels_last_call.
  void begin_call();
  void finish_call();

  const SearchTotals& totals() const { return totals_; }

 private:
  void tally();

  SearchSession* session_ = nullptr;
  SearchTotals totals_;
  SearchTotals before_session_;
  std::optional<SqlCall> call_;
  double seconds_before_call_ = 0;
};

}  // namespace pgk::postgres::join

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
  int64 passes = 0;
  size_t peak_bytes = 0;

  SearchTotals operator+(const SearchTotals& other) const {
    return {batches + other.batches,      pairs_scored + other.pairs_scored,
            effort + other.effort,        kernel_seconds + other.kernel_seconds,
            on_gpu || other.on_gpu,       passes + other.passes,
            peak_bytes + other.peak_bytes};
  }
};

class Searcher {
 public:
  Searcher() {
    at_reset(CurrentMemoryContext, [this] { close(); });
  }
  Searcher(const Searcher&) = delete;

  bool is_open() const { return session_ != nullptr; }
  // From the next open() on. See SearchSession.
  void share_by(const char* token) { token_ = token; }
  // The targets must stay as they are until close().
  void open(const measures::Comparison& comparison, const Side& targets);
  void announce(const search::Batch& sample, size_t queries_to_come);
  void wait_until_prepared();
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
  const char* token_ = "";
  SearchTotals totals_;
  SearchTotals before_session_;
  std::optional<SqlCall> call_;
  double seconds_before_call_ = 0;
};

}  // namespace pgk::postgres::join

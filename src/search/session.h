// One caller's search of prepared targets: ask a batch of queries, take its pairs when they are
// wanted, ask again. It computes only inside these calls, and holds no thread between them.
//
// Each query's pairs come together, by score descending and then by the target's position. That
// order depends on nothing but the texts, so a caller can go on in another session from where it
// was. The queries come in no particular order.
#pragma once

#include "search/ranking.h"
#include "search/scan.h"

namespace pgk::search {

class Session {
 public:
  // `expected_queries`, of all batches together, only scales the progress.
  Session(Context& context, const PreparedTargets& targets, size_t expected_queries);

  // Drops what is left of the last batch. This one's queries must stay until it is done.
  void ask(const Batch& batch);
  // Writes the next pairs, and returns how many; none only if the batch is done. If the scanner
  // throws, the call may be repeated with another.
  size_t take(Scanner& scanner, std::span<Pair> pairs);
  bool is_done() const;

 private:
  // As many of the pending queries as memory holds, prepared.
  struct Round {
    DistinctTexts queries;
    Buffer<Range> ranges;
    Buffer<double> cutoffs;
    size_t spare_pairs;
    Range unscanned;
    size_t scan_size;  // the queries that the next scan takes
  };

  bool has_unwritten() const { return ranking_ && !ranking_->is_done(); }
  bool has_unscanned() const { return round_ && !round_->unscanned.empty(); }
  void start_next_entry(const DistinctTexts& queries, Ranking& ranking);
  void search_more(Scanner& scanner);
  void begin_depth(uint32_t depth);
  void prepare_round(const Preparer& preparer);
  void scan_next(Scanner& scanner, Round& round);

  Context& context_;
  const PreparedTargets& targets_;
  size_t queries_to_come_;
  double progress_;           // reached by the scans so far
  double batch_end_ = 0;      // the progress when this batch is done
  double progress_each_ = 0;  // for a query at this depth

  Batch batch_;
  uint32_t depth_ = 0;  // pairs kept for each query; 0 for all
  Buffer<Entry> entries_;
  std::span<const Entry> pending_;
  std::pmr::vector<Entry> deeper_;  // those that filled their heaps, short of k
  std::optional<Round> round_;
  std::optional<Ranking> ranking_;
  size_t entries_begun_ = 0;
  MatchWriter writer_;
};

}  // namespace pgk::search

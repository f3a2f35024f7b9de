// Puts a scan's pairs in order, and turns pairs of distinct texts back into pairs of entries.
#pragma once

#include <vector>

#include "search/batch.h"
#include "text/distinct_texts.h"

namespace pgk::search {

// A scan's pairs, one entry's at a time and the best first. Entries with no pair are left out.
class Ranking {
 public:
  Ranking(Context& context, const DistinctTexts& queries, const DistinctTexts& targets,
          std::vector<Buffer<Pair>> batches);

  bool is_done() const { return entry_ == kNone; }
  uint32_t entry() const { return entry_; }
  std::span<const Pair> pairs() const { return run_; }
  void advance();

 private:
  void begin_run(size_t start);

  const DistinctTexts& queries_;
  const DistinctTexts& targets_;
  Buffer<Pair> pairs_;
  std::span<const Pair> run_;
  uint32_t entry_ = kNone;
};

// Writes one query's matches, and can stop after any. Each distinct target stands for a chain of
// entries, and the chains of equal scores merge by position.
class MatchWriter {
 public:
  explicit MatchWriter(const DistinctTexts& targets) : targets_(targets) {}

  void start(uint32_t query_position, std::span<const Pair> ranked, uint32_t k) {
    query_ = query_position;
    ranked_ = ranked;
    wanted_ = k;
    tied_.clear();
  }

  bool is_done() const { return wanted_ == 0 || (tied_.empty() && ranked_.empty()); }

  // Only while it is not done.
  Pair next() {
    if (tied_.empty()) {
      score_ = ranked_.front().score;
      // They ascend, which makes a heap.
      for (; !ranked_.empty() && ranked_.front().score == score_ && tied_.size() < wanted_;
           ranked_ = ranked_.subspan(1)) {
        tied_.push_back(ranked_.front().target);
      }
    }
    const uint32_t entry = tied_.front();
    if (--wanted_ > 0) {
      std::ranges::pop_heap(tied_, std::greater());
      tied_.back() = targets_.next_equal(entry);
      if (tied_.back() == kNone) {
        tied_.pop_back();
      } else {
        std::ranges::push_heap(tied_, std::greater());
      }
    }
    return {query_, targets_.position(entry), score_};
  }

 private:
  const DistinctTexts& targets_;
  uint32_t query_ = 0;
  uint32_t wanted_ = 0;
  double score_ = 0;
  std::span<const Pair> ranked_;
  std::vector<uint32_t> tied_;
};

}  // namespace pgk::search

// Counts each outer row's pairs, as they come in the order of their scores.
#pragma once

#include "postgres/support/growing_array.h"
#include "runtime/fetch_ahead.h"
#include "runtime/heap.h"
#include "search/batch.h"

namespace pgk::postgres::join {

struct Quota {
  uint32_t pairs = search::kEvery;
  bool with_ties = false;  // and all that have the last one's score

  bool is_limited() const { return pairs != search::kEvery; }
};

class Quotas {
 public:
  void reset(Quota quota, size_t rows) {
    quota_ = quota;
    counts_.assign(quota.is_limited() ? rows : 0, {});
    last_scores_.assign(quota.with_ties ? rows : 0, 0);
  }

  void release() {
    counts_.release();
    last_scores_.release();
  }

  const Quota& quota() const { return quota_; }
  bool is_open(uint32_t row) const { return !quota_.is_limited() || counts_[row].taken != kClosed; }
  void close(uint32_t row) { counts_[row].taken = kClosed; }

  // Whether a pair would be within the quota. If not, no later one is.
  bool has_room(uint32_t row, double score) {
    if (quota_.with_ties && counts_[row].taken >= quota_.pairs && score != last_scores_[row])
      close(row);
    return is_open(row);
  }

  // Returns its rank, from 1. Unless it `may_tie`, a later pair of its score cannot beat it.
  uint32_t take(uint32_t row, double score, bool may_tie) {
    const uint32_t rank = ++counts_[row].taken;
    if (rank == quota_.pairs && may_tie) last_scores_[row] = score;
    if (rank == quota_.pairs && !may_tie) close(row);
    return rank;
  }

  void prefetch(uint32_t row) const {
    if (quota_.is_limited()) fetch_ahead(&counts_[row]);
  }

  // The pairs that the search has offered the row in this round, taken or not.
  uint32_t& offered(uint32_t row) { return counts_[row].offered; }

 private:
  static constexpr uint32_t kClosed = UINT32_MAX;
  struct Counts {
    uint32_t taken;
    uint32_t offered;
  };

  Quota quota_;
  GrowingArray<Counts> counts_;
  GrowingArray<double> last_scores_;
};

// For pairs that come row by row, but in no order of their scores: tells those that may be within
// the quota from those that earlier ones have already beaten.
class Contenders {
 public:
  void reset(Quota quota) {
    quota_ = quota;
    row_ = kNone;
    best_.clear();
  }

  bool is_limited() const { return quota_.is_limited(); }
  // The worst score within the last row's quota; NaN until that is full.
  double bar() const { return best_.size() > 0 && best_.size() >= quota_.pairs ? best_[0] : NAN; }

  bool admit(uint32_t row, double score) {
    if (std::exchange(row_, row) != row) best_.clear();
    if (best_.size() < quota_.pairs) {
      best_.push_back(score);
      std::ranges::push_heap(best_.items(), std::greater());
      return true;
    }
    if (score <= best_[0]) return score == best_[0] && quota_.with_ties;
    replace_worst(&best_[0], best_.size(), score, std::greater());
    return true;
  }

 private:
  Quota quota_;
  uint32_t row_ = kNone;
  GrowingArray<double> best_;
};

// Whether a pair that comes no closer than `best` could be among those whose worst is the `bar`.
// The largest doubles stand for several values.
inline bool may_pass_bar(double best, double bar, bool with_ties) {
  return best == bar ? with_ties || std::abs(bar) == DBL_MAX : !(best < bar);
}

}  // namespace pgk::postgres::join
